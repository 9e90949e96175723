package workload

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// mergeKeys says by which member the elements of a list are matched in a merge.
// It gives "" for a list that is replaced whole.
type mergeKeys func(list string) string

func podMergeKeys(list string) string {
	switch list {
	case "containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "resourceClaims", "schedulingGates":
		return "name"
	case "volumeMounts":
		return "mountPath"
	case "volumeDevices":
		return "devicePath"
	case "ports":
		return "containerPort"
	case "hostAliases":
		return "ip"
	case "topologySpreadConstraints":
		return "topologyKey"
	}
	return ""
}

// argoMergeKeys covers Argo's own types, whose Go definitions are not available
// to Kubernetes' strategic merge.
func argoMergeKeys(list string) string {
	switch list {
	case "tolerations":
		return "key"
	case "sidecars", "parameters", "artifacts", "templates":
		return "name"
	}
	return podMergeKeys(list)
}

// overlay merges own over defaults. In a merged list own's elements keep their positions.
func overlay(own, defaults value.Value, name string, b *budget) value.Value {
	switch key := argoMergeKeys(name); {
	case !isSet(own):
		return defaults
	case own.Kind() != defaults.Kind() || !b.spend(nodeCost*(own.Len()+defaults.Len())):
		return own
	case own.Kind() == value.Object:
		members := slices.Clone(defaults.Members())
		for _, m := range own.Members() {
			members = append(members, value.Member{Key: m.Key, Value: overlay(m.Value, defaults.Get(m.Key), m.Key.Str(), b)})
		}
		return object(members...)
	case own.Kind() == value.Array && key != "":
		elems, positions := slices.Clone(own.Elems()), map[string]int{}
		for i, elem := range slices.Backward(elems) {
			positions[elem.Field(key).String()] = i
		}
		for _, elem := range defaults.Elems() {
			if i, ok := positions[elem.Field(key).String()]; ok {
				elems[i] = overlay(elems[i], elem, "", b)
			} else {
				elems = append(elems, elem)
			}
		}
		return value.NewArray(elems...)
	}
	return own
}

// layer is one of the values that were merged, with the way back from it.
type layer struct {
	value  value.Value
	locate locator
}

// layered is the locator of merged, which was made of layers, given from the
// strongest to the weakest. A path leads to the strongest layer that sets it. If
// none does, it leads to the one that comes closest, and among equals to layers[home].
func layered(merged value.Value, keys mergeKeys, home int, layers ...layer) locator {
	return func(path fieldpath.Path) fieldpath.Path {
		best, bestDepth := fieldpath.Path(nil), -1
		for i, l := range layers {
			inLayer, depth, sets := follow(merged, l.value, path, keys)
			if sets {
				return l.locate(inLayer)
			}
			if depth > bestDepth || (depth == bestDepth && i == home) {
				best, bestDepth = l.locate(inLayer), depth
			}
		}
		return best
	}
}

// follow walks a path of merged in one of its layers. It returns the path with
// the layer's own indexes, how many of its steps exist there, and whether the
// layer decides the value.
func follow(merged, in value.Value, path fieldpath.Path, keys mergeKeys) (inLayer fieldpath.Path, depth int, sets bool) {
	inLayer = slices.Clone(path)
	for i, step := range path {
		merged = lookup(merged, path[i:i+1])
		if step.Kind == fieldpath.IndexStep && i > 0 {
			key := keys(path[i-1].Key)
			if key == "" {
				return inLayer, i, true
			}
			if inLayer[i].Index = indexBy(in, key, merged.Field(key)); inLayer[i].Index < 0 {
				return inLayer[:i], i, false
			}
		}
		if in = lookup(in, inLayer[i:i+1]); !in.Defined() {
			return inLayer, i, false
		}
	}
	return inLayer, len(path), true
}
