package plan

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Build compiles the rule at entry, a path such as "a/b". impure tells which
// built-ins depend on more than their arguments.
//
// An ast.Errors means that the modules are wrong. Any other error means that
// they use something that only the interpreter can run.
func Build(modules []*ast.Module, entry string, capabilities *ast.Capabilities, impure func(builtin string) bool) (p *Program, err error) {
	defer func() {
		if r := recover(); r != nil {
			p, err = nil, fmt.Errorf("%v", r)
		}
	}()
	checkHeads(modules)
	policy, err := planWithOPA(modules, entry, capabilities)
	if err != nil {
		return nil, err
	}
	l := newLowerer(policy)
	p = l.program(policy, entry)
	o := optimizer{Program: p, impure: impure, labels: &l.labels, origins: map[Reg]origin{Data: {stable: true, stored: true}}}
	for _, f := range p.Funcs {
		o.optimize(f)
		o.done = append(o.done, f)
	}
	p.Funcs = o.done
	for _, f := range p.Funcs {
		if !p.overrides {
			o.merge(f)
		}
		f.Names = f.onlyNames()
	}
	o.fuseTruthTests()
	o.follow()
	p.compact()
	o.share()
	return p, nil
}

// optimizer rewrites one function at a time, callees first.
type optimizer struct {
	*Program
	impure  func(builtin string) bool
	labels  *labels
	origins map[Reg]origin
	// done lists the functions so far, of which copies are narrowed ones.
	done   []*Func
	copies int
}

func (o *optimizer) optimize(f *Func) {
	o.fuse(f)
	f.effects = o.effectsOf(f.Blocks).effects
	f.effects.conflicts = f.effects.conflicts || o.mayDisagree(f)
	o.exitEarly(f)
	if o.overrides {
		f.Reads = &Reads{whole: true}
		return
	}
	o.narrow(f)
	f.Reads = o.keep(f.Blocks)
	if o.join(f) {
		f.Reads = o.keep(f.Blocks)
	}
}

// labels numbers the blocks that are the target of an Exit.
type labels int

func (l *labels) exit(target *Block) *Stmt {
	if target.Label == 0 {
		*l++
		target.Label = int(*l)
	}
	return &Stmt{Op: Exit, Target: target}
}
