package replay

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/retain"
)

// The room for what the log adds to the inventory, as JSON. Namespaces and Nodes have their own, so that nothing crowds them out.
const (
	inventoryBytes = 8 << 20
	namespaceBytes = 8 << 20
	nodeBytes      = 16 << 20
)

// inventory keeps the engine's inventory as the webhook's would have been, as far as the log shows it.
type inventory struct {
	engine *engine.Engine
	kinds  []retain.Kind
	// complete holds the kinds of which every object is known. It is nil without --whole-cluster.
	complete []schema.GroupVersionKind
	// hasNodes says that no Node is missing. With only some, a Pod would seem to fit nowhere.
	hasNodes                   bool
	objects, namespaces, nodes *cache[engine.Ref]
	// given holds the objects of --inventory, and labels those of each Namespace.
	given      map[key]engine.Ref
	labels     map[string]map[string]string
	overflowed bool
}

func newInventory(e *engine.Engine, whole bool) *inventory {
	inv := &inventory{
		engine: e, kinds: slices.Concat(retain.Kinds(e.Policies()), retain.OptionalKinds(e.Policies(), false)),
		hasNodes: whole, given: map[key]engine.Ref{}, labels: map[string]map[string]string{},
	}
	dropped := func(ref engine.Ref) {
		inv.overflowed = true
		inv.drop(ref)
		inv.lacks(resourceOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()))
	}
	inv.objects, inv.namespaces = newCache(inventoryBytes, dropped), newCache(namespaceBytes, dropped)
	inv.nodes = newCache(nodeBytes, func(ref engine.Ref) {
		dropped(ref)
		inv.hasNodes = false
	})
	if whole {
		for _, kind := range inv.kinds {
			if kind.Names == nil {
				inv.complete = append(inv.complete, kind.GroupVersionKind)
			}
		}
		e.SetCoverage(&engine.Coverage{Kinds: inv.complete})
	}
	return inv
}

// note records an object that the engine has from --inventory.
func (inv *inventory) note(k key, b *body) {
	inv.given[k], inv.hasNodes = b.ref, inv.hasNodes || b.is("Node")
	if b.is("Namespace") {
		inv.labels[k.name] = b.meta.Labels
	}
}

// lacks records that some object of a resource is not known.
func (inv *inventory) lacks(resource schema.GroupResource) {
	if i := slices.IndexFunc(inv.complete, func(kind schema.GroupVersionKind) bool { return resourceOf(kind.GroupKind()) == resource }); i >= 0 {
		inv.complete = slices.Delete(inv.complete, i, i+1)
		inv.engine.SetCoverage(&engine.Coverage{Kinds: inv.complete})
	}
}

func (inv *inventory) put(k key, b *body) {
	if b.is("Node") && !inv.hasNodes {
		return
	}
	if b.is("Namespace") {
		inv.labels[k.name] = b.meta.Labels
		inv.store(k, b, inv.namespaces, inv.engine.UpdateInventory, func(u *unstructured.Unstructured) bool {
			retain.DropBookkeeping(u)
			return true
		})
		return
	}
	for _, kind := range inv.kinds {
		if kind.GroupVersionKind != b.kind() || (kind.Names != nil && !slices.Contains(kind.Names, k.name)) {
			continue
		}
		update := inv.engine.UpdateInventory
		if kind.Optional {
			update = inv.engine.UpdateOptionalContext
		}
		if !b.is("Node") {
			inv.store(k, b, inv.objects, update, kind.Admit)
		} else if inv.store(k, b, inv.nodes, update, kind.Admit); !inv.hasNodes {
			inv.forgetNodes()
			return
		}
	}
}

// forgetNodes removes those that are left once one has had to make way.
func (inv *inventory) forgetNodes() {
	inv.nodes.dropAll()
	for k, ref := range inv.given {
		if ref.APIVersion == "v1" && ref.Kind == "Node" {
			inv.remove(k)
		}
	}
}

func (inv *inventory) store(k key, b *body, in *cache[engine.Ref], update func([]*engine.Object, []engine.Ref), admit func(*unstructured.Unstructured) bool) {
	var u unstructured.Unstructured
	if u.UnmarshalJSON(b.text) != nil || !admit(&u) {
		return
	}
	text, _ := u.MarshalJSON() // It was read from JSON.
	if kept, err := engine.ParseObject(text); err == nil {
		update([]*engine.Object{kept}, nil)
		in.put(k, kept.Ref(), len(text))
	}
}

func (inv *inventory) remove(k key) {
	for _, in := range []*cache[engine.Ref]{inv.objects, inv.namespaces, inv.nodes} {
		if ref, ok := in.get(k); ok {
			in.remove(k)
			inv.drop(ref)
		}
	}
	if ref, ok := inv.given[k]; ok {
		delete(inv.given, k)
		inv.drop(ref)
	}
}

func (inv *inventory) drop(ref engine.Ref) {
	inv.engine.UpdateInventory(nil, []engine.Ref{ref})
	inv.engine.UpdateOptionalContext(nil, []engine.Ref{ref})
	if ref.APIVersion == "v1" && ref.Kind == "Namespace" {
		delete(inv.labels, ref.Name)
	}
}
