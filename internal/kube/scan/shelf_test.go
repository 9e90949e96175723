package scan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

func TestALongShelfAgreesWithAMapAndStaysInShortRows(t *testing.T) {
	random, s, want := rand.New(rand.NewPCG(3, 4)), &shelf{}, map[string]uint64{}
	for round := range 30 {
		frozen, was := s.frozen(), maps.Clone(want)
		// The shelf grows and shrinks by turns, in stretches that can empty a row.
		start, grow := random.IntN(4*maxRow), round%3 < 2
		for range 4 * maxRow {
			e := entry{name: fmt.Sprintf("%05d", start+random.IntN(2*maxRow)), outcome: &outcome{pass: random.Uint64()}}
			switch at, found := s.find(e.name); {
			case grow && found == nil:
				s.insert(at, e)
			case grow:
				s.replace(at, e)
			case found != nil:
				s.remove(at)
			}
			if want[e.name] = e.pass; !grow {
				delete(want, e.name)
			}
		}
		if from := fmt.Sprintf("%05d", start); round%5 == 4 {
			s.removeAll(func(e entry) bool { return e.name > from })
			maps.DeleteFunc(want, func(name string, _ uint64) bool { return name > from })
		}
		for shelf, want := range map[*shelf]map[string]uint64{s: want, &frozen: was} {
			var names []string
			for e := range shelf.entries() {
				if names = append(names, e.name); e.pass != want[e.name] {
					t.Fatalf("round %d: %s has another outcome", round, e.name)
				}
			}
			if !slices.Equal(names, slices.Sorted(maps.Keys(want))) || shelf.len() != len(want) {
				t.Fatalf("round %d: got %v", round, names)
			}
		}
		if slices.ContainsFunc(s.rows, func(r row) bool { return len(r.entries) == 0 || len(r.entries) > maxRow }) {
			t.Fatalf("round %d: a row is empty or too long", round)
		}
	}
}

func BenchmarkFillAndEmptyANamespace(b *testing.B) {
	refs := make([]engine.Ref, 100_000)
	for i := range refs {
		refs[i] = engine.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "batch", Name: fmt.Sprintf("job-%06d", i)}
	}
	for b.Loop() {
		ledger := newLedger()
		for _, ref := range refs {
			ledger.put(owners.Member{Object: owners.Object{Ref: ref}}, &engine.Result{}, engine.Basis{}, nil)
		}
		for _, ref := range refs {
			ledger.remove(ref)
		}
	}
}
