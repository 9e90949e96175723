package machine

import (
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// maxSharedArgument is the length of a string that is quick to compare.
const maxSharedArgument = 128

// share takes the value of a rule from an earlier evaluation, or leaves it for later ones.
func (f *function) share(m *machine) {
	if v, ok := m.shared.Find(*f.shared); ok {
		f.use(m)
		m.regs[f.result] = v
	} else if v = f.run(m); m.Used() <= share.MaxBytes {
		m.shared.Add(*f.shared, v)
	}
}

// sharesCall reports whether shareCall takes the argument that is in f's register.
func (f *function) sharesCall(m *machine) bool {
	return f.shared != nil && m.shared != nil && m.regs[f.params[0]].Kind() == value.String && m.regs[f.params[0]].Len() <= maxSharedArgument
}

// shareCall is share for a function of one string.
func (f *function) shareCall(m *machine) value.Value {
	f.use(m)
	argument := m.regs[f.params[0]].Str()
	v, ok := m.shared.FindCall(*f.shared, argument)
	if ok {
		return v
	}
	// A result may be too large to share, or have been crowded out.
	if f.room > 0 {
		v = f.recall(m)
	} else {
		v = f.run(m)
	}
	if v.Size(share.MaxBytes) <= share.MaxBytes {
		m.shared.AddCall(*f.shared, argument, v)
	}
	return v
}
