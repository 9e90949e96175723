package provider

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/open-policy-agent/frameworks/constraint/pkg/externaldata"
)

// What is kept of one provider's answers. Keys come from the objects under review, so they can be of any length.
const (
	maxAnswers     = 1 << 16
	maxAnswerBytes = 64 << 20
)

// answers caches a provider's items by key. Expired ones are swept as new ones
// come, so the cache needs no goroutine.
type answers struct {
	mu      sync.RWMutex
	byKey   map[string]answer
	bytes   int
	sweepAt time.Time
}

type answer struct {
	item    externaldata.Item
	bytes   int
	expires time.Time
}

// split returns the fresh items for keys, and the keys that have none.
func (a *answers) split(keys []string, now time.Time) (known []externaldata.Item, missing []string) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	for _, key := range keys {
		if cached, ok := a.byKey[key]; ok && now.Before(cached.expires) {
			known = append(known, cached.item)
		} else {
			missing = append(missing, key)
		}
	}
	return known, missing
}

func (a *answers) store(items []externaldata.Item, now time.Time, ttl time.Duration) {
	fresh := make([]answer, len(items))
	for i, item := range items {
		text, _ := json.Marshal(item) // It was decoded from JSON.
		fresh[i] = answer{item, len(text), now.Add(ttl)}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.After(a.sweepAt) {
		for key, cached := range a.byKey {
			if !now.Before(cached.expires) {
				a.remove(key)
			}
		}
		a.sweepAt = now.Add(ttl)
	}
	for _, next := range fresh {
		a.remove(next.item.Key)
		if a.byKey == nil || len(a.byKey) >= maxAnswers || a.bytes+next.bytes > maxAnswerBytes {
			a.byKey, a.bytes = map[string]answer{}, 0
		}
		a.byKey[next.item.Key] = next
		a.bytes += next.bytes
	}
}

func (a *answers) remove(key string) {
	a.bytes -= a.byKey[key].bytes
	delete(a.byKey, key)
}
