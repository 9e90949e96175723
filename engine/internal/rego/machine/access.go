package machine

import (
	"slices"
	"strconv"

	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

//go:noinline
func get(s *plan.Stmt, out outlet, next step) step {
	source, path, stored := s.Args[0], s.Path, s.Stored
	return func(m *machine) outcome {
		v := m.regs[source]
		for _, key := range path {
			if v.Kind() == value.Object && key.Kind() == value.String {
				v = v.Field(key.Str())
			} else if v.Defined() {
				v = m.element(v, key, stored)
			}
		}
		if !out.put(m, v) {
			return failed
		}
		return next(m)
	}
}

//go:noinline
func lookup(s *plan.Stmt, out outlet, next step) step {
	source, key, stored := s.Args[0], s.Args[1], s.Stored
	return func(m *machine) outcome {
		if !out.put(m, m.element(m.regs[source], m.regs[key], stored)) {
			return failed
		}
		return next(m)
	}
}

func (m *machine) element(collection, key value.Value, stored bool) value.Value {
	if collection.Kind() == value.Object && key.Kind() == value.String {
		return collection.Field(key.Str())
	}
	v := m.Element(collection, key)
	if stored && !v.Defined() && ambiguous(collection, key) {
		builtin.Abort(builtin.ErrInterpret)
	}
	return v
}

// ambiguous reports whether OPA's store, whose paths are text, could find a key
// that is of the wrong type: 1 for "1", or "1" for 1.
func ambiguous(collection, key value.Value) bool {
	if collection.Kind() == value.Array && key.Kind() == value.String {
		_, err := strconv.Atoi(key.Str())
		return err == nil
	}
	return key.Kind() == value.Number && collection.Field(key.NumberText()).Defined()
}

func (c *compiler) compare(s *plan.Stmt, want bool, next step) step {
	a, b := s.Args[0], s.Args[1]
	if c.initial[a].Defined() {
		a, b = b, a
	}
	switch constant := c.initial[b]; constant.Kind() {
	case value.Bool, value.Null:
		id := constant.Identity()
		return func(m *machine) outcome {
			if (m.regs[a].Identity() == id) != want {
				return failed
			}
			return next(m)
		}
	case value.String:
		text := constant.Str()
		return func(m *machine) outcome {
			if m.regs[a].IsString(text) != want {
				return failed
			}
			return next(m)
		}
	}
	return func(m *machine) outcome {
		if m.Equal(m.regs[a], m.regs[b]) != want {
			return failed
		}
		return next(m)
	}
}

//go:noinline
func isKind(s *plan.Stmt, want bool, next step) step {
	source, kind := s.Args[0], s.Kind
	return func(m *machine) outcome {
		if (m.regs[source].Kind() == kind) != want {
			return failed
		}
		return next(m)
	}
}

// assign compiles the statements that write a register that others write too.
//
//go:noinline
func assign(s *plan.Stmt, next step) step {
	dst, args := s.Dst, s.Args
	source := args[0]
	switch s.Op {
	case plan.Yield:
		return func(m *machine) outcome {
			if earlier := m.regs[dst]; !earlier.Defined() {
				m.regs[dst] = m.regs[source]
			} else {
				m.agree(earlier, m.regs[source])
			}
			return next(m)
		}
	case plan.Merge:
		return func(m *machine) outcome {
			m.regs[dst] = merge(m.regs[source], m.regs[args[1]])
			return next(m)
		}
	default:
		return func(m *machine) outcome {
			m.regs[dst] = m.regs[source]
			return next(m)
		}
	}
}

// agree checks two values for one rule or key. If they differ the interpreter
// decides: it words the error, and it may never come to the second value.
func (m *machine) agree(a, b value.Value) {
	if !m.Equal(a, b) {
		builtin.Abort(builtin.ErrInterpret)
	}
}

func merge(stored, derived value.Value) value.Value {
	if stored.Kind() != value.Object || derived.Kind() != value.Object {
		builtin.Abort(builtin.ErrInterpret)
	}
	members := slices.Clone(stored.Members())
	for _, member := range derived.Members() {
		if both := stored.Get(member.Key); both.Defined() {
			member.Value = merge(both, member.Value)
		}
		members = append(members, member)
	}
	return value.NewObject(members...)
}
