package basis

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"unique"
)

// Set is what one review has read. It keeps nothing of the review alive, and never changes.
//
// Reviews of different workloads mostly read the same under other names, so the names are kept apart from the steps.
type Set struct {
	steps     *[]unique.Handle[step]
	names     []string
	questions []unique.Handle[Read]
}

// step is a Read that is no Question, without the namespace and the object's name in its Path.
type step struct {
	Read
	// namespace and name count from one in the Set's names. They are zero for a Path that has none.
	namespace, name uint16
}

// stepOf adds to names what it takes out of a Read.
func stepOf(r Read, names *[]string) step {
	take := func(key *string) uint16 {
		i := slices.Index(*names, *key)
		if i < 0 {
			i, *names = len(*names), append(*names, *key)
		}
		*key = ""
		return uint16(i + 1)
	}
	s := step{Read: r}
	if r.Path.depth > 1 && r.Path.keys[0] == namespaceKey {
		s.namespace = take(&s.Path.keys[1])
	}
	if r.Path.depth >= MaxDepth-1 && r.Path.Leaf() {
		s.name = take(&s.Path.keys[r.Path.depth-1])
	}
	return s
}

// read puts the names back.
func (s step) read(names []string) Read {
	if s.namespace > 0 {
		s.Path.keys[1] = names[s.namespace-1]
	}
	if s.name > 0 {
		s.Path.keys[s.Path.depth-1] = names[s.name-1]
	}
	return s.Read
}

// holds reports whether the Set was made of these reads.
func (s *Set) holds(reads []Read) bool {
	steps, questions := *s.steps, s.questions
	if len(reads) != len(steps)+len(questions) {
		return false
	}
	for i := range reads {
		switch r := &reads[i]; {
		case r.Use == Question && len(questions) > 0 && questions[0].Value() == *r:
			questions = questions[1:]
		case len(steps) > 0 && steps[0].Value().read(s.names) == *r:
			steps = steps[1:]
		default:
			return false
		}
	}
	return true
}

const recentSets = 1024

// Sets lets reviews that have read the same, as those of a workload's Pods tend to, share one Set.
// The zero Sets is ready, and is safe for concurrent use.
type Sets struct {
	recent [recentSets]atomic.Pointer[Set]
	steps  [recentSets]atomic.Pointer[[]unique.Handle[step]]
}

// Of returns the Set of a review that has ended.
func (s *Sets) Of(seed maphash.Seed, l *Log) *Set {
	var sum uint64
	for i := range l.reads {
		// This much tells most reviews apart.
		if r := &l.reads[i]; r.Use == Question {
			sum += maphash.String(seed, r.Args)
		} else if r.Use == Content && r.Path.depth > 1 {
			sum += maphash.Comparable(seed, [...]string{r.Path.keys[1], r.Path.keys[r.Path.depth-1]})
		}
	}
	slot := &s.recent[(sum+uint64(len(l.reads)))%recentSets]
	set := slot.Load()
	if set == nil || !set.holds(l.reads) {
		set = s.newSet(seed, l.reads)
		slot.Store(set)
	}
	return set
}

func (s *Sets) newSet(seed maphash.Seed, reads []Read) *Set {
	set, steps := &Set{}, make([]unique.Handle[step], 0, len(reads))
	var sum uint64
	for _, r := range reads {
		if r.Use == Question {
			set.questions = append(set.questions, unique.Make(r))
			continue
		}
		handle := unique.Make(stepOf(r, &set.names))
		steps, sum = append(steps, handle), sum+maphash.Comparable(seed, handle)
	}
	for i, name := range set.names {
		set.names[i] = strings.Clone(name)
	}
	slot := &s.steps[sum%recentSets]
	if set.steps = slot.Load(); set.steps == nil || !slices.Equal(*set.steps, steps) {
		set.steps = &steps
		slot.Store(set.steps)
	}
	return set
}
