package provider

import (
	"maps"
	"sync"
	"time"

	"github.com/open-policy-agent/frameworks/constraint/pkg/externaldata"
)

// maxAnswers is how many answers of one provider are kept.
const maxAnswers = 1 << 16

// answers caches a provider's items by key. Expired ones are swept as new ones
// come, so the cache needs no goroutine.
type answers struct {
	mu      sync.RWMutex
	byKey   map[string]answer
	sweepAt time.Time
}

type answer struct {
	item    externaldata.Item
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
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.After(a.sweepAt) {
		maps.DeleteFunc(a.byKey, func(_ string, cached answer) bool { return !now.Before(cached.expires) })
		a.sweepAt = now.Add(ttl)
	}
	for _, item := range items {
		if a.byKey == nil || len(a.byKey) >= maxAnswers {
			a.byKey = map[string]answer{}
		}
		a.byKey[item.Key] = answer{item, now.Add(ttl)}
	}
}
