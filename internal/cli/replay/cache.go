package replay

import "k8s.io/utils/lru"

// cache holds values up to a number of bytes, and drops those that were used longest ago.
type cache[V any] struct {
	entries *lru.Cache
	room    int
	// dropped, if set, is told of each value that makes way.
	dropped func(V)
	full    bool
}

type sized[V any] struct {
	value V
	size  int
}

func newCache[V any](room int, dropped func(V)) *cache[V] {
	c := &cache[V]{room: room, dropped: dropped}
	c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, entry any) {
		held, _ := entry.(sized[V])
		c.room += held.size
		if c.full && c.dropped != nil {
			c.dropped(held.value)
		}
	})
	return c
}

func (c *cache[V]) get(k key) (V, bool) {
	entry, _ := c.entries.Get(k)
	held, ok := entry.(sized[V])
	return held.value, ok
}

func (c *cache[V]) put(k key, value V, size int) {
	const overhead = 300
	c.remove(k)
	c.entries.Add(k, sized[V]{value, size + overhead})
	c.room -= size + overhead
	for c.full = c.room < 0; c.full; c.full = c.room < 0 {
		c.entries.RemoveOldest()
	}
}

func (c *cache[V]) remove(k key) { c.entries.Remove(k) }

// dropAll makes every value make way.
func (c *cache[V]) dropAll() {
	for c.full = c.entries.Len() > 0; c.full; c.full = c.entries.Len() > 0 {
		c.entries.RemoveOldest()
	}
}
