// Package driver offers Wicket's Rego compiler to programs that are built on
// github.com/open-policy-agent/frameworks, in place of its own Rego driver:
//
//	c, err := client.NewClient(client.Targets(target), client.Driver(driver.New()), ...)
//
// Templates may read data.inventory and call Wicket's functions. They may not
// call http.send, net.lookup_ip_addr or external_data.
package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/constraints"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	clienterrors "github.com/open-policy-agent/frameworks/constraint/pkg/client/errors"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// New returns a driver with no templates. It is safe for concurrent use.
func New() drivers.Driver {
	return &driver{kinds: map[string]*kind{}, inventories: map[string]value.Value{}}
}

type driver struct {
	mu    sync.RWMutex
	kinds map[string]*kind
	// inventories holds data.inventory for each target.
	inventories map[string]value.Value
}

// kind is a template and its constraints.
type kind struct {
	// targets holds the template's code for each of its targets.
	targets     map[string]*rego.Template
	constraints map[string]constraint
	// held keeps the code compiled while no constraint uses it. Binding the first would otherwise compile it again, with all reviews locked out.
	held []*rego.Policy
}

type constraint struct {
	parameters value.Value
	targets    map[string]*rego.Policy
}

func (k *kind) bind(name string, parameters value.Value) {
	c := constraint{parameters, map[string]*rego.Policy{}}
	for target, template := range k.targets {
		c.targets[target] = template.Bind(parameters)
	}
	k.constraints[name] = c
}

func (*driver) Name() string { return schema.Name }

func (d *driver) AddTemplate(_ context.Context, template *templates.ConstraintTemplate) error {
	next := &kind{targets: map[string]*rego.Template{}, constraints: map[string]constraint{}}
	for _, target := range template.Spec.Targets {
		compiled, err := compile(template.Name, target)
		if err != nil {
			return err
		}
		next.targets[target.Target], next.held = compiled, append(next.held, compiled.Bind(value.Value{}))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	name := template.Spec.CRD.Spec.Names.Kind
	if previous := d.kinds[name]; previous != nil {
		for name, c := range previous.constraints {
			next.bind(name, c.parameters)
		}
	}
	d.kinds[name] = next
	return nil
}

func compile(name string, target templates.Target) (*rego.Template, error) {
	i := slices.IndexFunc(target.Code, func(code templates.Code) bool { return code.Engine == schema.Name })
	if i < 0 {
		return nil, fmt.Errorf("%w: target %q has no Rego", clienterrors.ErrInvalidConstraintTemplate, target.Target)
	}
	code, err := schema.GetSource(target.Code[i])
	if err != nil {
		return nil, err
	}
	source := rego.Source{Name: name, Rego: code.Rego, Libs: code.Libs}
	if code.Version == "v1" {
		source.Version = ast.RegoV1
	}
	compiled, err := rego.Compile(source, rego.Options{Functions: extensions()})
	if fault, ok := errors.AsType[*rego.Error](err); ok {
		class, module := clienterrors.ErrInvalidConstraintTemplate, "rego"
		if fault.Compiling {
			class = clienterrors.ErrCompile
		}
		if fault.Lib >= 0 {
			module = fmt.Sprintf("libs[%d]", fault.Lib)
		}
		return nil, fmt.Errorf("%w: %s line %d: %w", class, module, fault.Line, err)
	}
	return compiled, err
}

func (d *driver) RemoveTemplate(_ context.Context, template *templates.ConstraintTemplate) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.kinds, template.Spec.CRD.Spec.Names.Kind)
	return nil
}

func (d *driver) AddConstraint(_ context.Context, c *unstructured.Unstructured) error {
	raw, _, err := unstructured.NestedFieldNoCopy(c.Object, "spec", "parameters")
	var parameters value.Value
	if err == nil {
		parameters, err = value.From(raw)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", constraints.ErrInvalidConstraint, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	k := d.kinds[c.GetKind()]
	if k == nil {
		return fmt.Errorf("%w: no template has the kind %q", constraints.ErrInvalidConstraint, c.GetKind())
	}
	k.bind(c.GetName(), parameters)
	return nil
}

func (d *driver) RemoveConstraint(_ context.Context, c *unstructured.Unstructured) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if k := d.kinds[c.GetKind()]; k != nil {
		delete(k.constraints, c.GetName())
	}
	return nil
}

func (d *driver) AddData(_ context.Context, target string, path storage.Path, data any) error {
	v, err := value.From(data)
	if err != nil {
		return fmt.Errorf("%w: %w", clienterrors.ErrWrite, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inventories[target] = d.inventories[target].WithAt(path, v)
	return nil
}

func (d *driver) RemoveData(_ context.Context, target string, path storage.Path) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if inventory := d.inventories[target]; inventory.At(path...).Defined() {
		d.inventories[target] = inventory.WithAt(path, value.Value{})
	}
	return nil
}

// Dump returns the compiled form of every template, and the inventories.
func (d *driver) Dump(context.Context) (string, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d.kinds)) {
		for _, target := range slices.Sorted(maps.Keys(d.kinds[name].targets)) {
			fmt.Fprintf(&out, "# %s for %s\n%s\n", name, target, d.kinds[name].targets[target])
		}
	}
	for _, target := range slices.Sorted(maps.Keys(d.inventories)) {
		fmt.Fprintf(&out, "# data.inventory for %s\n%s\n", target, d.inventories[target])
	}
	return out.String(), nil
}
