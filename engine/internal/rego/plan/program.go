// Package plan turns OPA's plan of a policy into a Program: a smaller form, made
// for speed, that package machine runs.
//
// Rego has no recursion, so a Program needs no stack. Every constant has
// a register of its own, and every function a frame of them.
package plan

import (
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Reg names a register. Until they are laid out, all but a few are written by one statement only.
type Reg int

// The registers that hold the two root documents. None stands for no register.
const (
	None Reg = iota
	Input
	Data
)

// Program is a compiled policy.
type Program struct {
	// Funcs lists every function after those that it calls.
	Funcs []*Func
	Entry *Func
	// Initial has an entry for each register, which is defined if that is a constant.
	Initial []value.Value
	// overrides is set when the policy uses "with". Its documents then change
	// during an evaluation, and nothing that is derived from them is kept.
	overrides bool
}

// Func is a rule or a function. It runs its blocks in turn, and its value is
// what they leave in Result.
type Func struct {
	Name   string
	Params []Reg
	Result Reg
	Blocks []*Block
	// Reads is what the function reads of data, or nil.
	Reads *Reads
	// The function writes only the registers from From up to To.
	From, To Reg
	// Shared is set for a rule, or a function of one argument, whose value is worth handing to other templates that have the same.
	Shared *share.Fingerprint
	// Names is set for a rule that only looks a value up, and so is as quick to run as to recall.
	Names   bool
	effects effects
}

// Block is a conjunction: it ends at the first statement that fails. A statement
// whose result is undefined fails.
type Block struct {
	Stmts []*Stmt
	// Label is above zero when an Exit leads out of this block.
	Label int
}

// Op is the kind of a statement.
type Op uint8

// The kinds of statement.
const (
	Get       Op = iota // Dst = Args[0] followed along the constant Path
	Lookup              // Dst = Args[0][Args[1]]
	Make                // Dst = a collection of Kind from Args; for an object, keys and values alternate
	Collect             // Dst = a collection of Kind from the Adds that Blocks reach
	Call                // Dst = Func(Args)
	Builtin             // Dst = Name(Args)
	Equal               // Args[0] equals Args[1]
	NotEqual            // Args[0] differs from Args[1]
	Is                  // Args[0] is of Kind
	Defined             // Args[0] is defined
	Undefined           // Args[0] is undefined
	Not                 // Blocks[0] fails
	Scan                // run Blocks[0] for each Key and element Dst of Args[0]
	Join                // run Blocks[1] for each Emit of Blocks[0] whose key equals Args[1]; Args[0] is scanned
	Emit                // offer the key Args[0], with the registers Args[1:], to the enclosing Join
	Each                // run each of Blocks
	With                // run Blocks[0] with Args[0] at Path in the document Dst
	Exit                // leave every block up to and including Target
	Add                 // add the last of Args to the Collect of Dst, under the keys before it; to a set there if Kind is Set
	Yield               // give Dst the value Args[0]; a different earlier one is a conflict
	Copy                // Dst = Args[0], defined or not
	Merge               // Dst = the stored document Args[0] merged with the rules' Args[1]
)

// Stmt is one statement. Which fields count depends on Op.
type Stmt struct {
	Op       Op
	Kind     value.Kind
	Dst, Key Reg
	Args     []Reg
	Path     []value.Value
	Name     string
	Func     *Func
	Blocks   []*Block
	Target   *Block

	// Stored marks a Get or Lookup that the interpreter would make in its store.
	Stored bool
	// Truthy marks a Get, Lookup, Call or Builtin that also fails if its result is false.
	Truthy bool
	// Nested marks a Collect of an object whose Adds are more than a key and a value.
	Nested bool
	// Borrowed marks a Make whose result is not kept by the statement that reads it.
	Borrowed bool
	// Kept marks a statement whose result, or a Join whose index, depends only on
	// input.parameters and on Reads. It is computed once for as long as those hold.
	Kept  bool
	Reads *Reads
	// Alone is set if what is kept can be brought up to date outside any review, by running Needs first.
	Alone bool
	Needs []*Stmt
	// Rows is set for a kept Join, and for a Scan whose Adds are kept.
	Rows *Rows

	// single marks a result that only one statement reads.
	single bool
}

// produces reports whether all that s does is to compute Dst.
func (s *Stmt) produces() bool { return s.Op <= Builtin }

func (p *Program) fresh() Reg {
	p.Initial = append(p.Initial, value.Value{})
	return Reg(len(p.Initial) - 1)
}

func (p *Program) constant(r Reg) (value.Value, bool) { return p.Initial[r], p.Initial[r].Defined() }

// Walk calls visit for each statement in blocks, before those nested in it.
func Walk(blocks []*Block, visit func(*Stmt)) {
	for _, b := range blocks {
		for _, s := range b.Stmts {
			visit(s)
			Walk(s.Blocks, visit)
		}
	}
}

// walkBlocks calls visit for each block, before those nested in it.
func walkBlocks(blocks []*Block, visit func(*Block)) {
	for _, b := range blocks {
		visit(b)
		for _, s := range b.Stmts {
			walkBlocks(s.Blocks, visit)
		}
	}
}
