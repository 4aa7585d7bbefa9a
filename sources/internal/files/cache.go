package files

import "sync"

// cache keeps recently used values up to a total weight. When its young half
// fills, the old half is dropped, less whatever was used meanwhile.
type cache[K comparable, V any] struct {
	limit int

	mu         sync.Mutex
	young, old map[K]weighed[V]
	weight     int
}

type weighed[V any] struct {
	value  V
	weight int
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.young[key]
	if !ok {
		if entry, ok = c.old[key]; ok {
			c.add(key, entry)
		}
	}
	return entry.value, ok
}

func (c *cache[K, V]) put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, weighed[V]{value, weight})
}

func (c *cache[K, V]) add(key K, entry weighed[V]) {
	if c.young == nil || c.weight > c.limit/2 {
		c.young, c.old, c.weight = map[K]weighed[V]{}, c.young, 0
	}
	c.weight += entry.weight - c.young[key].weight
	c.young[key] = entry
}
