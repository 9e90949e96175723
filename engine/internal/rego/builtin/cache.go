package builtin

import (
	"sync"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// generationSize is how many bytes of source values fill one generation.
const generationSize = 16 << 20

// Cache holds what functions derive from values. The zero Cache is ready.
//
// An entry keeps its source alive, and nothing tells when a source has left the
// inventory. So each name has two generations: when the young one is full the
// old one is dropped, and with it whatever nobody has asked for since.
type Cache struct {
	mu    sync.RWMutex
	names map[string]generations
}

type generations struct {
	young, old map[value.Identity]derivation
	size       int
}

type derivation struct {
	get  func() any
	size int
}

func (c *Cache) get(name string, from value.Value, build func() any) any {
	c.mu.RLock()
	d, ok := c.names[name].young[from.Identity()]
	c.mu.RUnlock()
	if !ok {
		d = c.add(name, from, build)
	}
	return d.get()
}

func (c *Cache) add(name string, from value.Value, build func() any) derivation {
	const entrySize = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	g, id := c.names[name], from.Identity()
	d, ok := g.young[id]
	if ok {
		return d
	}
	if d, ok = g.old[id]; !ok {
		d = derivation{sync.OnceValue(build), entrySize + from.Size(generationSize)}
	}
	if g.young == nil || (g.size > generationSize && len(g.young) > 1) {
		g = generations{young: map[value.Identity]derivation{}, old: g.young}
	}
	g.young[id] = d
	g.size += d.size
	if c.names == nil {
		c.names = map[string]generations{}
	}
	c.names[name] = g
	return d
}
