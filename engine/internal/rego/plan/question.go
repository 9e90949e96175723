package plan

// This file tells what is worth recording of a call, for a caller that wants to know what an evaluation rests on.

// Surveys reports whether a function takes arguments, reads nothing of the review, and may read
// all the objects of a cluster-scoped kind. Its answer then outlasts most changes to what it has read.
func (f *Func) Surveys() bool {
	if len(f.Params) == 0 || f.effects.review || f.effects.impure {
		return false
	}
	cluster := f.Reads.under("inventory").under("cluster")
	if cluster == nil {
		return false
	}
	for _, version := range cluster.keys {
		for _, kind := range version.keys {
			if kind.whole || kind.each != nil {
				return true
			}
		}
	}
	return false
}

func (r *Reads) under(key string) *Reads {
	if r == nil {
		return nil
	}
	return r.keys[key]
}

// onlyNames works out Names, which must be set for the functions that f calls.
func (f *Func) onlyNames() bool {
	names := len(f.Params) == 0
	Walk(f.Blocks, func(s *Stmt) {
		switch s.Op {
		case Scan, Join, Builtin, Collect, With:
			names = false
		case Call:
			names = names && s.Func.Names
		default:
		}
	})
	return names
}

// Overrides reports whether the policy uses "with", after which data need not be what it was given.
func (p *Program) Overrides() bool { return p.overrides }
