package scan

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// target is a resource under audit. Its watch begins before its list and goes on meanwhile, since the API server
// may forget a version sooner than a large list ends. The watch will bring every change, so an object that both
// meet is left to it, and the pages of a list need not be of one version.
type target struct {
	kube.Query
	// listing admits one list at a time.
	listing *semaphore.Weighted
	// unfollow ends the target's watch and waits for it. It is nil while there is none.
	unfollow func()
	// lapsed asks for the list that is owed, and placed says that there is a version again.
	lapsed, placed signal

	// mu is held throughout an event, so that each comes wholly before or after the start of a list.
	mu sync.Mutex
	// version is where a watch goes on, or empty.
	version string
	// owed says that the ledger may lack changes, and that the list of all objects which will bring them has not begun.
	owed bool
	// watched holds the objects that the watch has met since the present list began. It is nil between lists.
	watched map[objectKey]bool
}

func newTarget(q kube.Query) *target {
	return &target{Query: q, listing: semaphore.NewWeighted(1), lapsed: newSignal(), placed: newSignal(), owed: true}
}

func (t *target) isNamespaces() bool {
	return t.Resource.GroupKind() == kube.NamespaceKind().GroupKind()
}

func (t *target) stopFollowing() {
	if t.unfollow != nil {
		t.unfollow()
		t.unfollow = nil
		t.losePosition()
	}
}

func (t *target) position() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.version
}

func (t *target) losePosition() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.version, t.owed = "", true
}

func (t *target) owesList() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.owed
}

func (t *target) listFailed() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owed = true
	t.lapsed.send()
}

// repay comes before a list of all objects. A watch that has no position takes version.
func (t *target) repay(version string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.version, t.owed = cmp.Or(t.version, version), false
	t.placed.send()
}

// beginList returns the pass of the ledger that the list belongs to.
func (t *target) beginList(ledger *Ledger) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watched = map[objectKey]bool{}
	return ledger.begin()
}

func (t *target) endList() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watched = nil
}

// unlessWatched runs store, unless the watch has met the object since the list began.
func (t *target) unlessWatched(obj *engine.Object, store func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.watched[objectKeyOf(obj.Ref())] {
		store()
	}
}

// onEvent runs handle for an event of the watch, and moves past the event if it reports success.
func (t *target) onEvent(obj *engine.Object, version string, handle func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ref := obj.Ref(); t.watched != nil && ref.Name != "" {
		t.watched[objectKey{strings.Clone(ref.Namespace), strings.Clone(ref.Name)}] = true
	}
	if handle() {
		t.version = strings.Clone(version)
	}
}
