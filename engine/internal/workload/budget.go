package workload

import (
	"errors"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// maxWork is what one object may cost, counted roughly in bytes copied or
// scanned. Parameters and YAML aliases can both grow a small object
// exponentially; the largest object that etcd takes needs a fraction of this.
const maxWork = 128 << 20

// Costs of work that is not measured in bytes.
const (
	nodeCost  = 32
	parseCost = 8 // for each byte of YAML
)

// budget counts the work left for one object.
type budget struct{ left int }

func newBudget() *budget { return &budget{left: maxWork} }

// spend reports whether there was enough left.
func (b *budget) spend(n int) bool {
	b.left -= n
	return b.left >= 0
}

func (b *budget) err() error {
	if b.left < 0 {
		return errors.New("the object grows too large once its parameters, patches and manifests are expanded")
	}
	return nil
}

// charge spends what it costs to read all of v.
func (b *budget) charge(v value.Value) bool {
	if !b.spend(nodeCost + len(v.Str())) {
		return false
	}
	for _, elem := range v.Elems() {
		b.charge(elem)
	}
	for _, m := range v.Members() {
		b.charge(m.Value)
	}
	return b.left >= 0
}

// Multiplies reports whether an object is of a kind that can imply many others.
func Multiplies(obj value.Value) bool {
	group := groupOf(obj)
	return (group == argoGroup || group == "litmuschaos.io") && generatorFor(obj) != nil
}
