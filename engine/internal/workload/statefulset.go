package workload

import (
	"iter"
	"strconv"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// statefulSet implies its first Pod; the others differ only in their ordinal.
func statefulSet(s *source) iter.Seq[*draft] {
	d := replica(s)
	if d == nil {
		return only(nil)
	}
	spec := s.object.Field("spec")
	first, _ := spec.At("ordinals", "start").Int()
	ordinal := strconv.FormatInt(first, 10)
	name := s.name() + "-" + ordinal
	d.set(value.NewString(name), "metadata", "name")
	d.set(value.NewString(name), "spec", "hostname")
	d.set(spec.Field("serviceName"), "spec", "subdomain")
	d.setLabel("statefulset.kubernetes.io/pod-name", name)
	d.setLabel("apps.kubernetes.io/pod-index", ordinal)
	if claims := spec.Field("volumeClaimTemplates").Elems(); len(claims) > 0 {
		addClaimVolumes(d, claims, name)
	}
	return only(d)
}

// addClaimVolumes puts a volume for each claim first, in place of any of the same name.
func addClaimVolumes(d *draft, claims []value.Value, pod string) {
	var volumes []value.Value
	claimed := map[string]bool{}
	for _, claim := range claims {
		name := claim.At("metadata", "name").Str()
		claimed[name] = true
		volumes = append(volumes, value.NewObject(
			text("name", name), value.Pair("persistentVolumeClaim", value.NewObject(text("claimName", name+"-"+pod)))))
	}
	var kept []int
	for i, volume := range d.object.At("spec", "volumes").Elems() {
		if !claimed[volume.Field("name").Str()] {
			volumes, kept = append(volumes, volume), append(kept, i)
		}
	}
	d.set(value.NewArray(volumes...), "spec", "volumes")

	inTemplate := d.locate
	d.locate = func(path fieldpath.Path) fieldpath.Path {
		rest, ok := path.CutPrefix(fieldpath.New("spec", "volumes"))
		if !ok || len(rest) == 0 || rest[0].Index < 0 || rest[0].Index >= len(volumes) {
			return inTemplate(path)
		}
		if i := rest[0].Index - len(claims); i >= 0 {
			return inTemplate(path[:2].Index(kept[i]).Join(rest[1:]))
		}
		return fieldpath.New("spec", "volumeClaimTemplates").Index(rest[0].Index)
	}
}
