package basis

import (
	"context"
	"slices"
	"unique"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Change is the step from one inventory to another. It is for one goroutine.
type Change struct {
	// before and after have Rego's data for each layer.
	before, after [Layers]value.Value
	// namespaces has those in which anything may differ.
	namespaces [Layers]map[string]bool
	// These remember what has been found to differ, or not to.
	steps     map[placedStep]bool
	questions map[unique.Handle[Read]]bool
	reached   [Layers]map[Code]bool
}

// placedStep is a step that names no object, with its namespace if it has one.
type placedStep struct {
	step      unique.Handle[step]
	namespace string
}

const inventoryKey = "inventory"

// NewChange takes the root of each layer.
func NewChange(before, after [Layers]value.Value) *Change {
	c := &Change{steps: map[placedStep]bool{}, questions: map[unique.Handle[Read]]bool{}}
	for layer := range Layers {
		c.before[layer], c.after[layer], c.reached[layer] = dataOf(before[layer]), dataOf(after[layer]), map[Code]bool{}
		c.namespaces[layer] = map[string]bool{}
		for namespace := range value.Changed(before[layer].Field(namespaceKey), after[layer].Field(namespaceKey)) {
			c.namespaces[layer][namespace.Key.Str()] = true
		}
	}
	return c
}

func dataOf(inventory value.Value) value.Value {
	if !inventory.Defined() {
		inventory = value.NewObject()
	}
	return value.NewObject(value.Pair(inventoryKey, inventory))
}

// Affects reports whether a review that has read a Set before the change may go otherwise after it.
func (c *Change) Affects(ctx context.Context, set *Set) bool {
	return slices.ContainsFunc(*set.steps, func(handle unique.Handle[step]) bool {
		s, placed := handle.Value(), placedStep{step: handle}
		if s.namespace > 0 {
			if placed.namespace = set.names[s.namespace-1]; !c.namespaces[s.Layer][placed.namespace] {
				return false
			}
		}
		differs := func() bool { return c.differs(ctx, s.read(set.names)) }
		if s.name > 0 {
			return differs()
		}
		// To compare a level takes a pass over its objects, each of which may have read it.
		return remember(c.steps, placed, differs)
	}) || slices.ContainsFunc(set.questions, func(question unique.Handle[Read]) bool {
		return remember(c.questions, question, func() bool { return c.differs(ctx, question.Value()) })
	})
}

func remember[K comparable](known map[K]bool, key K, find func() bool) bool {
	answer, ok := known[key]
	if !ok {
		answer = find()
		known[key] = answer
	}
	return answer
}

func (c *Change) differs(ctx context.Context, r Read) bool {
	before, after := c.before[r.Layer], c.after[r.Layer]
	if r.Code != nil && !remember(c.reached[r.Layer], r.Code, func() bool { return !r.Code.Same(before, after) }) {
		return false
	}
	keys, was, is := r.Path.keys[:r.Path.depth], before.Field(inventoryKey), after.Field(inventoryKey)
	switch r.Use {
	case Presence:
		return was.At(keys...).Kind() != is.At(keys...).Kind()
	case Content:
		return !equal(was.At(keys...), is.At(keys...))
	case Everywhere:
		for namespace := range value.Changed(was.Field(namespaceKey), is.Field(namespaceKey)) {
			if !equal(namespace.Before.At(keys...), namespace.After.At(keys...)) {
				return true
			}
		}
		return !equal(was.Field("cluster").At(keys...), is.Field("cluster").At(keys...))
	case Question:
		args, _ := value.ParseJSON(r.Args) // Encode has parsed it.
		result, err := r.Code.(Function).Ask(ctx, args.Elems(), after)
		answer, ok := Encode(result)
		return err != nil || !ok || answer != r.Answer
	default:
		return true
	}
}

// equal is value.Equal that does not enter what the two share.
func equal(a, b value.Value) bool {
	if a.Kind() != value.Object || b.Kind() != value.Object {
		return a.Kind() == b.Kind() && (a.Identity() == b.Identity() || value.Equal(a, b))
	}
	for member := range value.Changed(a, b) {
		if !equal(member.Before, member.After) {
			return false
		}
	}
	return true
}
