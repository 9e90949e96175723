package functions

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wicket-policy/wicket/engine/internal/quantity"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// takings is a ResourceList as a slice, since the least map takes 700 bytes.
type takings []taking

type taking struct {
	name   corev1.ResourceName
	amount resource.Quantity
}

func takingsOf(list corev1.ResourceList) takings {
	t := make(takings, 0, len(list))
	for name, amount := range list {
		t = append(t, taking{name, amount})
	}
	return t
}

func (t takings) value() value.Value {
	members := make([]value.Member, len(t))
	for i, each := range t {
		members[i] = value.Pair(string(each.name), quantity.Value(each.amount))
	}
	return value.NewObject(members...)
}

// maxPlainResources keeps the search for a name short.
const maxPlainResources = 16

// plainTotal returns the "requests" or "limits" of a Pod that has no sidecar, overhead or resources of its
// own: the sum over its containers, or the most of an init container. Nearly every review asks for them, and
// Kubernetes' library, which has all other Pods, makes a dozen maps. A test compares the two.
func plainTotal(spec value.Value, side string) (total takings, ok bool) {
	if spec.Field("overhead").Len() > 0 || spec.Field("resources").Len() > 0 {
		return nil, false
	}
	total = make(takings, 0, 3)
	for _, list := range [...]string{"containers", "initContainers"} {
		for _, container := range spec.Field(list).Elems() {
			if container.Field("restartPolicy").Defined() {
				return nil, false
			}
			for _, m := range container.At("resources", side).Members() {
				name := corev1.ResourceName(m.Key.Str())
				i := slices.IndexFunc(total, func(t taking) bool { return t.name == name })
				switch amount, valid := quantity.Read(m.Value); {
				case len(total) > maxPlainResources || m.Key.Kind() != value.String:
					return nil, false
				case !valid:
				case i < 0:
					total = append(total, taking{name, amount})
				case list == "containers":
					total[i].amount.Add(amount)
				case amount.Cmp(total[i].amount) > 0:
					total[i].amount = amount
				}
			}
		}
	}
	return total, true
}
