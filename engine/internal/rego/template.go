// Package rego compiles the Rego of a ConstraintTemplate and evaluates it.
//
// OPA parses, checks and plans the source. Package plan simplifies that plan,
// and package machine turns it into closures. OPA's interpreter defines the
// right answer: it traces, words evaluation errors, and runs the few templates
// that the compiler does not take.
package rego

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/machine"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

type (
	// Function is a function that Wicket adds to Rego.
	Function = builtin.Function
	// Call is what a Function knows of the evaluation that calls it.
	Call = builtin.Call
	// Cache holds what Derive has made.
	Cache = builtin.Cache
)

// Derive is builtin.Derive: what a Function keeps of the inventory, up to date change by change.
func Derive[T any](c *Call, name string, from value.Value, update func(last T, before, after value.Value) T) T {
	return builtin.Derive(c, name, from, update)
}

// DeriveEach is builtin.DeriveEach.
func DeriveEach[P, T any](c *Call, name string, from value.Value, part func(value.Member) P, whole func([]P) T) T {
	return builtin.DeriveEach(c, name, from, part, whole)
}

// Options say what a template may use.
type Options struct {
	Functions        []Function
	DisabledBuiltins []string
	// AllowNetwork turns on http.send and net.lookup_ip_addr.
	AllowNetwork     bool
	DisableInventory bool
	// Interpret runs the template on OPA's interpreter.
	Interpret bool
	// Derived is shared by the templates that read one inventory. Without it each has its own.
	Derived *Cache
}

func (o Options) capabilities() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	for _, f := range o.Functions {
		capabilities.Builtins = append(capabilities.Builtins, f.Declaration())
	}
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(b *ast.Builtin) bool {
		network := b.Name == ast.HTTPSend.Name || b.Name == ast.NetLookupIPAddr.Name
		return (network && !o.AllowNetwork) || slices.Contains(o.DisabledBuiltins, b.Name)
	})
	if !o.AllowNetwork {
		// The JSON schema functions would otherwise fetch remote references.
		capabilities.AllowNet = []string{}
	}
	return capabilities
}

// Template is compiled Rego, ready to be bound to parameters.
type Template struct {
	// program returns nil when the template runs on the interpreter, and fallback says why.
	program  func() *machine.Program
	fallback string
	// describe builds the plan again, because it is seldom printed.
	describe func() string
	// data wraps the latest inventory, so that an unchanged one keeps its identity.
	data      atomic.Pointer[value.Value]
	readsData bool
	// interpreter and tracer are built when first needed, which for most
	// templates is never. Only the tracer keeps calls of print.
	interpreter, tracer func() (*interpreter, error)
	mentions            mentions
	doubts              []*Error
	reads               func() []Read
	inventoryReads      []Read
}

// Compile checks and compiles a template. A fault in it is an *Error.
func Compile(src Source, opts Options) (*Template, error) { return new(Libraries).Compile(src, opts) }

// Compile is the function Compile, for one of several templates.
func (l *Libraries) Compile(src Source, opts Options) (*Template, error) {
	modules, err := l.modules(src, !opts.DisableInventory)
	if err != nil {
		return nil, err
	}
	if opts.Derived == nil {
		opts.Derived = new(Cache)
	}
	t := &Template{
		program:     func() *machine.Program { return nil },
		interpreter: lazyInterpreter(src, opts, false),
		tracer:      lazyInterpreter(src, opts, true),
		mentions:    findMentions(modules),
		doubts:      slices.Concat(misreadAsV0(modules), withoutMessage(modules[0])),
		reads:       lazyReads(src, opts),
	}
	if t.mentions.key(inventoryKey) {
		// These are always asked for, and the modules are at hand.
		reads := findReads(modules, opts.Functions)
		t.reads, t.inventoryReads = func() []Read { return reads }, withinInventory(reads)
	}
	planned, library, err := opts.plan(modules)
	if err != nil {
		// The interpreter's compiler tells a fault from what only the plan lacks.
		if _, err := t.interpreter(); err != nil {
			fault := src.locate(err)
			fault.Compiling = true
			if len(misreadAsV0(modules)) > 0 {
				fault.Message = needsV1 + "; as v0: " + fault.Message
			}
			return nil, fault
		}
		t.fallback, t.readsData = err.Error(), true
		t.describe = func() string { return "interpreted: " + t.fallback + "\n" }
		return t, nil
	}
	program := machine.Compile(planned, library, opts.Derived)
	l.hold(program)
	t.program, t.readsData = whileBound(program, src, opts), planned.Entry.Reads != nil
	t.describe = func() string { return describe(src, opts) }
	return t, nil
}

func (o Options) plan(modules []*ast.Module) (*plan.Program, *builtin.Library, error) {
	if o.Interpret {
		return nil, nil, errors.New("the compiler is turned off")
	}
	capabilities := o.capabilities()
	// Of the capabilities, built-ins read only the hosts that they may reach.
	library := builtin.NewLibrary(&ast.Capabilities{AllowNet: capabilities.AllowNet}, o.Functions)
	planned, err := plan.Build(modules, entryPath, capabilities, library.Impure)
	return planned, library, err
}

func (o Options) planAgain(src Source) (*plan.Program, *builtin.Library, error) {
	modules, err := new(Libraries).modules(src, !o.DisableInventory)
	if err != nil {
		return nil, nil, err
	}
	return o.plan(modules)
}

func describe(src Source, opts Options) string {
	planned, _, err := opts.planAgain(src)
	if err != nil {
		return err.Error()
	}
	return planned.String()
}

// whileBound leaves it to policies to keep a program alive, and compiles it again if none has.
// A cluster often has a whole library of templates, and constraints for a few.
func whileBound(program *machine.Program, src Source, opts Options) func() *machine.Program {
	var mu sync.Mutex
	last := weak.Make(program)
	return func() *machine.Program {
		mu.Lock()
		defer mu.Unlock()
		program := last.Value()
		if program == nil {
			planned, library, err := opts.planAgain(src)
			if err != nil {
				return nil // The same source has compiled before. If it did not now, the interpreter would run it.
			}
			program = machine.Compile(planned, library, opts.Derived)
			last = weak.Make(program)
		}
		return program
	}
}

// dataFor returns the data document that holds an inventory.
func (t *Template) dataFor(inventory value.Value) value.Value {
	if !t.readsData {
		return value.NewObject()
	}
	if !inventory.Defined() {
		// In Gatekeeper data.inventory exists before anything has been synced.
		inventory = value.NewObject()
	}
	if last := t.data.Load(); last != nil && last.Field("inventory").Identity() == inventory.Identity() {
		return *last
	}
	data := value.NewObject(value.Pair("inventory", inventory))
	t.data.Store(&data)
	return data
}

func lazyInterpreter(src Source, opts Options, prints bool) func() (*interpreter, error) {
	return sync.OnceValues(func() (*interpreter, error) {
		modules, err := src.modules(!opts.DisableInventory)
		if err != nil {
			return nil, err
		}
		interp, err := newInterpreter(modules, opts.capabilities(), opts.Functions, prints)
		if err == nil {
			interp.kind, interp.derived = src.Name, opts.Derived
		}
		return interp, err
	})
}

// Fallback returns why the template runs on the interpreter, or "" if it is compiled.
func (t *Template) Fallback() string { return t.fallback }

// String returns the compiled form, for people to read.
func (t *Template) String() string { return t.describe() }
