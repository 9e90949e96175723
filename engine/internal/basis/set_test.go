package basis

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// TestSetIsAffectedAsItsReadsAre compares a Set, which keeps names apart and shares the rest, with its plain Reads.
func TestSetIsAffectedAsItsReadsAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := func() []string {
		name := func() string { return []string{"a", "b", "v1", ""}[random.IntN(4)] }
		if random.IntN(3) == 0 {
			return []string{"cluster", "v1", "Node", name()}
		}
		return []string{namespaceKey, name(), "v1", "Pod", name()}
	}
	var sets Sets
	var before [Layers]value.Value
	seed, affected := maphash.MakeSeed(), 0
	const rounds = 5000
	for range rounds {
		var log Log
		for range random.IntN(4) {
			keys := path()
			read := Read{Use: Use(random.IntN(2)), Path: NewPath(keys[:len(keys)-random.IntN(3)*random.IntN(3)]...)}
			Recorder{Log: &log, Layer: Layer(random.IntN(2))}.Add(read)
		}
		after, layer, object := before, random.IntN(2), value.Value{}
		if random.IntN(2) == 0 {
			object = value.NewInt(random.Int64N(2))
		}
		after[layer] = after[layer].WithAt(path(), object)
		change := NewChange(before, after)
		want := slices.ContainsFunc(log.reads, func(r Read) bool { return change.differs(t.Context(), r) })
		if got := change.Affects(t.Context(), sets.Of(seed, &log)); got != want {
			t.Fatalf("got %v for %v\nbefore %v\nafter  %v", got, log.reads, before[layer], after[layer])
		}
		if before = after; want {
			affected++
		}
	}
	if affected < rounds/50 {
		t.Errorf("only %d changes bore on a read", affected)
	}
}

func TestWorkloadsShareTheirSteps(t *testing.T) {
	var sets Sets
	seed := maphash.MakeSeed()
	of := func(namespace, name string) *Set {
		var log Log
		Recorder{Log: &log}.Add(Read{Path: NewPath(namespaceKey, namespace)}, Read{Use: Content, Path: NewPath(namespaceKey, namespace, "v1", "ConfigMap", name)})
		return sets.Of(seed, &log)
	}
	first, again, other := of("shop", "cart"), of("shop", "cart"), of("bank", "loans")
	if first != again || first == other || first.steps != other.steps {
		t.Errorf("got %v, %v and %v", first, again, other)
	}
}

func TestALevelIsComparedOnceForAllItsReaders(t *testing.T) {
	var before, after [Layers]value.Value
	after[Required] = after[Required].WithAt([]string{namespaceKey, "shop", "v1", "Pod", "new"}, value.NewInt(1)).
		WithAt([]string{namespaceKey, "bank", "v1", "Service", "new"}, value.NewInt(1))
	var sets Sets
	seed, change := maphash.MakeSeed(), NewChange(before, after)
	affects := func(namespace, name string) bool {
		var log Log
		Recorder{Log: &log}.Add(
			Read{Use: Content, Path: NewPath(namespaceKey, namespace, "v1", "ConfigMap", name)},
			Read{Use: Content, Path: NewPath(namespaceKey, namespace, "v1", "Pod")})
		return change.Affects(t.Context(), sets.Of(seed, &log))
	}
	if !affects("shop", "cart") || affects("bank", "cart") {
		t.Fatal("a new Pod must bear on those who have read the Pods of its namespace, and on no others")
	}
	// Another comparison would now find no difference.
	if change.after = change.before; !affects("shop", "till") {
		t.Error("the Pods were compared again for another reader")
	}
}
