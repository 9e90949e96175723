package scan

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// longestPause is long, since each list of a resource reviews all its objects.
const longestPause = 30 * time.Second

// Listener hears what Follow cannot settle alone. Calls are concurrent, and must not block.
type Listener struct {
	// NamespaceChanged is called when the labels or annotations of one of Options.Namespaces change, which bears on all that it holds.
	NamespaceChanged func(name string)
	// WatchFailed is called when a resource cannot be watched. Follow keeps trying.
	WatchFailed func(resource string, err error)
}

// Follow comes before the first scan. It has the objects that scans select reviewed as they change, also during a
// scan, until ctx ends. The resources whose list failed, or whose watch has fallen too far behind, are listed again.
// It returns at once, with a function that waits for the watches to end.
func (s *Scanner) Follow(ctx context.Context, listener Listener) (wait func()) {
	s.namespaces.OnChange(ctx, func(name string, before, after *engine.Object) {
		if s.relabelled(name, before, after) {
			listener.NamespaceChanged(name)
		}
	})
	var watches sync.WaitGroup
	s.follow = func(t *target) {
		if t.unfollow != nil || !t.Resource.Watchable {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		var both sync.WaitGroup
		both.Go(func() { s.client.Follow(ctx, follower{s, t, listener}, longestPause) })
		both.Go(func() { s.keepListed(ctx, t) })
		watches.Go(both.Wait)
		t.unfollow = func() {
			cancel()
			both.Wait()
		}
	}
	return watches.Wait
}

// keepListed makes the lists that a target owes between scans.
func (s *Scanner) keepListed(ctx context.Context, t *target) {
	for t.lapsed.wait(ctx) {
		kube.Persist(ctx, longestPause, func() bool {
			if t.listing.Acquire(ctx, 1) != nil {
				return false
			}
			defer t.listing.Release(1)
			return !t.owesList() || s.list(ctx, t, part{Query: t.Query})
		})
	}
}

// follower is the kube.Follower of one target.
type follower struct {
	scanner  *Scanner
	target   *target
	listener Listener
}

func (f follower) Resume(ctx context.Context) (kube.Query, string) {
	t := f.target
	for t.position() == "" && ctx.Err() == nil {
		t.lapsed.send()
		t.placed.wait(ctx)
	}
	return t.Query, t.position()
}

func (f follower) Apply(ctx context.Context, change watch.EventType, item []byte) error {
	obj, err := engine.ParseObject(item)
	var meta metav1.ObjectMeta
	if err == nil {
		meta, err = obj.Metadata()
	}
	if err != nil {
		// The same event would come again. A list names the fault, and gets past it.
		f.target.losePosition()
		return err
	}
	f.target.onEvent(obj, meta.ResourceVersion, func() bool {
		switch change {
		case watch.Added, watch.Modified:
			f.scanner.review(ctx, obj, nil)()
		case watch.Deleted:
			f.scanner.Ledger.remove(obj.Ref())
		}
		return ctx.Err() == nil
	})
	return ctx.Err()
}

func (f follower) WatchFailed(err error) {
	if kube.Expired(err) {
		f.target.losePosition()
	} else {
		f.listener.WatchFailed(f.target.Resource.String(), err)
	}
}
