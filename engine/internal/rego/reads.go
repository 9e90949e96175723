package rego

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/rego/reach"
)

const inventoryKey = "inventory"

// Read is a path in data or input that the source can reach.
type Read = reach.Read

// AnyKey stands in a path for a key that the source does not fix.
const AnyKey = reach.AnyKey

func lazyReads(src Source, opts Options) func() []Read {
	return sync.OnceValue(func() []Read {
		modules, err := src.modules(!opts.DisableInventory)
		if err != nil {
			return nil // It has been compiled, so it parses.
		}
		return findReads(modules, opts.Functions)
	})
}

func findReads(modules []*ast.Module, functions []Function) []Read {
	var added []string
	for _, f := range functions {
		added = append(added, f.Declaration().Name)
	}
	return reach.Find(modules, entryRule, added)
}

// InventoryReads returns what the source reads of data.inventory, by paths that start within it.
func (t *Template) InventoryReads() []Read { return t.inventoryReads }

// ReadsKind reports whether one of those paths names a kind.
func (t *Template) ReadsKind(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(t.inventoryReads, func(read Read) bool {
		rest, _ := WithinScope(read.Path)
		return len(rest) >= 2 && rest[1] == kind.Kind && (rest[0] == AnyKey || rest[0] == kind.GroupVersion().String())
	})
}

// WithinScope returns the part of a path in the inventory that starts with the API version.
func WithinScope(path []string) (rest []string, placed bool) {
	switch {
	case len(path) == 0 || path[0] == AnyKey:
		return nil, true
	case path[0] == "cluster":
		return path[1:], true
	}
	return path[min(2, len(path)):], path[0] == "namespace"
}

func withinInventory(all []Read) (reads []Read) {
	for _, read := range all {
		if len(read.Path) >= 2 && read.Path[0] == "data" && read.Path[1] == inventoryKey {
			read.Path = read.Path[2:]
			reads = append(reads, read)
		}
	}
	return reads
}

// ReadsParameter reports whether the source may read the parameter at a path, in which
// an index is AnyKey. If not, it also returns the names that it does read in that place.
func (t *Template) ReadsParameter(path []string) (reads bool, instead []string) {
	if t.mentions.key(path[len(path)-1]) {
		return true, nil
	}
	path = slices.Concat([]string{"input", "parameters"}, path)
	for _, read := range t.reads() {
		shared := 0
		for shared < min(len(path), len(read.Path)) && (read.Path[shared] == path[shared] || read.Path[shared] == AnyKey) {
			shared++
		}
		switch {
		case shared == len(path), shared == len(read.Path) && read.Use != reach.Step:
			return true, nil
		case shared == len(path)-1 && shared < len(read.Path):
			instead = append(instead, read.Path[shared])
		}
	}
	return false, instead
}
