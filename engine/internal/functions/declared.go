package functions

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/inventory"
	"github.com/wicket-policy/wicket/engine/internal/quantity"
	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/spelling"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// maxSidecarCopies is far above what any real Pod takes.
const maxSidecarCopies = 10_000

// Holders take thrice the memory of the ledgers, so a namespace keeps them only if to make them again would take more
// than a millisecond or so. That is from a cost of dearHolders, where a workload costs its Size, but at least leastCost.
const (
	leastCost   = 8 << 10
	dearHolders = 32 * leastCost
)

func meantQuotaKey(key value.Value) value.Value {
	return value.NewString(spelling.MeantQuotaKey(key.Str()))
}

func objectUsage(object value.Value) value.Value { return resourceListValue(usageOf(object)) }

func counted(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// usageOf returns what an object takes of a quota without scopes, apart from any Pods.
func usageOf(object value.Value) corev1.ResourceList {
	gvk := schema.FromAPIVersionAndKind(object.Field("apiVersion").Str(), object.Field("kind").Str())
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	name := corev1.ResourceName(plural.GroupResource().String())
	if name == "" || name == corev1.ResourcePods {
		return nil
	}
	usage := corev1.ResourceList{"count/" + name: counted(1)}
	switch name {
	case corev1.ResourceServices:
		addServiceUsage(usage, object.Field("spec"))
	case corev1.ResourcePersistentVolumeClaims:
		addClaimUsage(usage, object)
	case corev1.ResourceConfigMaps, corev1.ResourceSecrets, corev1.ResourceReplicationControllers, corev1.ResourceQuotas:
	default:
		return usage
	}
	usage[name] = counted(1)
	return usage
}

func addServiceUsage(usage corev1.ResourceList, spec value.Value) {
	ports := spec.Field("ports").Elems()
	switch corev1.ServiceType(spec.Field("type").Str()) {
	case corev1.ServiceTypeNodePort:
		usage[corev1.ResourceServicesNodePorts] = counted(len(ports))
	case corev1.ServiceTypeLoadBalancer:
		n := 0
		for _, port := range ports {
			if number, _ := port.Field("nodePort").Int(); number != 0 || !spec.Field("allocateLoadBalancerNodePorts").IsFalse() {
				n++
			}
		}
		usage[corev1.ResourceServicesNodePorts], usage[corev1.ResourceServicesLoadBalancers] = counted(n), counted(1)
	default:
	}
}

func addClaimUsage(usage corev1.ResourceList, claim value.Value) {
	size, sized := quantity.Read(claim.At("spec", "resources", "requests", "storage"))
	if sized {
		usage[corev1.ResourceRequestsStorage] = size
	}
	class := cmp.Or(claim.At("metadata", "annotations", corev1.BetaStorageClassAnnotation).Str(), claim.At("spec", "storageClassName").Str())
	if class == "" {
		return
	}
	prefix := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
	if usage[prefix+corev1.ResourcePersistentVolumeClaims] = counted(1); sized {
		usage[prefix+corev1.ResourceRequestsStorage] = size
	}
}

// holder is an object with what it takes: usage in any quota without scopes, and each for every Pod in scope.
type holder struct {
	name        string
	usage, each takings
	scopes      podScopes
	replicas    int64
	// cost is zero for an object that is no workload. One without replicas is as dear to expand as any.
	cost int
}

// quotaDeclared sums, for each ResourceQuota among one namespace's objects, what the others take of it.
func quotaDeclared(c *rego.Call, objects value.Value) value.Value {
	if len(objects.At("v1", "ResourceQuota").Members()) == 0 {
		return value.NewObject()
	}
	return rego.Derive(c, "k8s.quota.declared", objects, declaration.updated).ledgers
}

// declaration is the ledgers of a namespace's quotas, with the holder that each of its workloads is, if they are dear.
type declaration struct {
	ledgers value.Value
	holders map[value.Identity]holder
}

func (d declaration) updated(before, after value.Value) declaration {
	if before.Defined() && onlyUseChanged(before, after) {
		return d
	}
	for _, kind := range [...]string{"LimitRange", "PersistentVolumeClaim"} {
		if before.At("v1", kind).Identity() != after.At("v1", kind).Identity() {
			d.holders = nil
		}
	}
	holders, byObject := holdersIn(after, d.holders)
	var ledgers []value.Member
	for _, quota := range after.At("v1", "ResourceQuota").Members() {
		ledgers = append(ledgers, value.Member{Key: quota.Key, Value: ledger(quota.Value.Field("spec"), holders)})
	}
	return declaration{value.NewObject(ledgers...), byObject}
}

// onlyUseChanged reports whether a namespace differs in nothing but what lies beside the specs of its quotas.
func onlyUseChanged(before, after value.Value) bool {
	for version := range value.Changed(before, after) {
		for kind := range value.Changed(version.Before, version.After) {
			if version.Key.Str() != "v1" || kind.Key.Str() != "ResourceQuota" {
				return false
			}
			for quota := range value.Changed(kind.Before, kind.After) {
				if spec := quota.Before.Field("spec"); !spec.Defined() || !value.Equal(spec, quota.After.Field("spec")) {
					return false
				}
			}
		}
	}
	return true
}

// holdersIn returns the holders in order, and by object those of workloads, if they are worth keeping.
// It takes those that are known as they are.
func holdersIn(objects value.Value, known map[value.Identity]holder) ([]holder, map[value.Identity]holder) {
	var ranges []inventory.Change
	for _, m := range objects.At("v1", "LimitRange").Members() {
		key := inventory.Key{APIVersion: "v1", Kind: "LimitRange", Namespace: namespaceOf(m.Value), Name: m.Key.Str()}
		ranges = append(ranges, inventory.Change{Key: key, Object: m.Value})
	}
	context, claims := inventory.Snapshot{}.Apply(ranges), claimsBySet(objects.At("v1", "PersistentVolumeClaim"))
	var holders []holder
	byObject := make(map[value.Identity]holder, len(known))
	cost := 0
	for _, version := range objects.Members() {
		for _, kind := range version.Value.Members() {
			for _, m := range kind.Value.Members() {
				h, ok := known[m.Value.Identity()]
				if !ok {
					h = newHolder(m.Value, context, claims)
				}
				h.name = version.Key.Str() + "/" + kind.Key.Str() + "/" + m.Key.Str()
				if holders = append(holders, h); h.cost > 0 {
					byObject[m.Value.Identity()], cost = h, cost+h.cost
				}
			}
		}
	}
	if cost < dearHolders {
		return holders, nil
	}
	return holders, byObject
}

func newHolder(object value.Value, ranges inventory.Snapshot, claims map[string]int64) holder {
	h, usage := holder{}, usageOf(object)
	if lasts(object) {
		h.cost = max(object.Size(dearHolders), leastCost)
	}
	if pod, replicas := lastingPod(object, ranges); replicas > 0 {
		spec := pod.Field("spec")
		h.scopes, h.replicas = scopesOf(spec), replicas
		// Nothing can stop this work, so a Pod that was made to be dear is left out.
		h.each = podUsage(spec, func() *corev1.Pod {
			if sized := podOf(spec); sidecarCopies(sized.Spec.InitContainers) < maxSidecarCopies {
				return sized
			}
			return nil
		})
		addClaims(usage, object, replicas, claims)
	}
	h.usage = takingsOf(usage)
	return h
}

// claimsBySet counts the claims by their name without its ordinal.
func claimsBySet(claims value.Value) map[string]int64 {
	counts := map[string]int64{}
	for _, m := range claims.Members() {
		name := m.Key.Str()
		dash := strings.LastIndexByte(name, '-')
		if _, err := strconv.Atoi(name[dash+1:]); err == nil && dash > 0 {
			counts[name[:dash]]++
		}
	}
	return counts
}

// addClaims adds the claims that a StatefulSet has yet to make.
func addClaims(usage corev1.ResourceList, set value.Value, replicas int64, made map[string]int64) {
	for _, template := range set.At("spec", "volumeClaimTemplates").Elems() {
		missing := replicas - made[template.At("metadata", "name").Str()+"-"+set.At("metadata", "name").Str()]
		if missing > 0 && usage != nil {
			claim := template.With("apiVersion", value.NewString("v1")).With("kind", value.NewString("PersistentVolumeClaim"))
			addTimes(usage, takingsOf(usageOf(claim)), missing)
		}
	}
}

func addTimes(sums corev1.ResourceList, list takings, times int64) {
	for _, each := range list {
		q := each.amount.DeepCopy()
		q.Mul(times)
		q.Add(sums[each.name])
		sums[each.name] = q
	}
}

// ledger leaves out an amount that is above the quota by itself, since the others are not at fault for it.
func ledger(quota value.Value, holders []holder) value.Value {
	hard, total := resourceList(quota.Field("hard")), corev1.ResourceList{}
	var holdings, each []value.Member
	held := corev1.ResourceList{}
	for _, h := range holders {
		clear(held)
		if !scoped(quota) {
			addTimes(held, h.usage, 1)
		}
		if h.replicas > 0 && h.scopes.match(quota) {
			addTimes(held, h.each, h.replicas)
			each = append(each, value.Pair(h.name, h.each.value()))
		}
		for name, amount := range held {
			if most, capped := hard[name]; !capped || amount.Cmp(most) > 0 {
				delete(held, name)
			}
		}
		if addTimes(total, takingsOf(held), 1); len(held) > 0 {
			holdings = append(holdings, value.Pair(h.name, resourceListValue(held)))
		}
	}
	return value.NewObject(
		value.Pair("each", value.NewObject(each...)),
		value.Pair("holdings", value.NewObject(holdings...)),
		value.Pair("total", resourceListValue(total)),
	)
}
