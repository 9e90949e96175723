package scan

import (
	"strings"
	"sync"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// target is a resource under audit. Its watch goes on while it is listed. A list shows the
// past and the watch will bring every change, so an object that both meet is left to the watch.
type target struct {
	kube.Query
	// listing admits one list at a time.
	listing sync.Mutex
	// unfollow ends the target's watch and waits for it. It is nil while there is none.
	unfollow func()

	// mu is held throughout an event, so that each comes wholly before or after the start of a list.
	mu sync.Mutex
	// version is where a watch goes on. It is empty while the resource needs a list.
	version string
	// watched holds the objects that the watch has met since the present list began. It is nil between lists.
	watched map[objectKey]bool
}

func (t *target) isNamespaces() bool {
	return t.Resource.GroupKind() == kube.NamespaceKind().GroupKind()
}

func (t *target) stopFollowing() {
	if t.unfollow != nil {
		t.unfollow()
		t.unfollow = nil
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
	t.version = ""
}

// beginList returns the pass of the ledger that the list belongs to.
func (t *target) beginList(ledger *Ledger) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watched = map[objectKey]bool{}
	return ledger.begin()
}

// endList gives the list's version, which may be empty, to a watch that has none. It does not
// if the list left objects to a watch that then broke, since those may be older than the list.
func (t *target) endList(version string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.version == "" && len(t.watched) == 0 {
		t.version = version
	}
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
