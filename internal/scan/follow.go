package scan

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

// watchLifetime makes the server end a watch now and then, so that a dead connection shows.
const watchLifetime = 5 * time.Minute

// Listener hears what Follow cannot settle alone. Calls are concurrent.
type Listener struct {
	// NamespaceChanged is called when a Namespace's labels or annotations change, which bears on all that it holds.
	NamespaceChanged func(name string)
	// WatchFailed is called when a resource cannot be watched. Follow keeps trying.
	WatchFailed func(resource string, err error)
}

// Follow reviews objects as they change, from where the latest scan left off, until ctx ends.
// It lists again the resources for which that scan left no version, or whose watch has fallen too far behind.
func (s *Scanner) Follow(ctx context.Context, listener Listener) {
	s.onRelabel = listener.NamespaceChanged
	defer func() { s.onRelabel = nil }()
	var followers sync.WaitGroup
	for _, t := range s.targets {
		if t.Resource.Watchable {
			followers.Go(func() { s.follow(ctx, t, listener) })
		}
	}
	followers.Wait()
}

func (s *Scanner) follow(ctx context.Context, t *target, listener Listener) {
	fresh := wait.Backoff{Duration: time.Second, Factor: 1.5, Jitter: 0.2, Steps: 20, Cap: 30 * time.Second}
	for backoff := fresh; ; {
		if t.version != "" {
			started := time.Now()
			switch err := s.watch(ctx, t); {
			case ctx.Err() != nil:
			case statusCode(err) == http.StatusGone || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge):
				t.version = ""
			case err != nil:
				listener.WatchFailed(t.Resource.String(), err)
			}
			if time.Since(started) > fresh.Cap {
				backoff = fresh
			}
		}
		if sleep(ctx, backoff.Step()) != nil {
			return
		}
		if t.version == "" {
			t.version = s.list(ctx, t, t.Query)
		}
	}
}

// watch applies events until the stream ends, and moves the target's version past each.
func (s *Scanner) watch(ctx context.Context, t *target) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+stallTimeout)
	defer cancel()
	body, err := withParams(s.client.get(t.Query), "watch", "true", "resourceVersion", t.version,
		"allowWatchBookmarks", "true", "timeoutSeconds", strconv.Itoa(int(watchLifetime.Seconds()))).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for decoder := json.NewDecoder(body); ; {
		var event metav1.WatchEvent
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.apply(ctx, t, watch.EventType(event.Type), event.Object.Raw); err != nil {
			return err
		}
	}
}

func (s *Scanner) apply(ctx context.Context, t *target, change watch.EventType, item []byte) error {
	if change == watch.Error {
		failure := &apierrors.StatusError{}
		if err := json.Unmarshal(item, &failure.ErrStatus); err != nil {
			return err
		}
		return failure
	}
	obj, err := t.Resource.parse(item)
	if err != nil {
		// The same event would come again. A list names the fault, and gets past it.
		t.version = ""
		return err
	}
	meta, err := obj.Metadata()
	if err != nil {
		t.version = ""
		return err
	}
	switch change {
	case watch.Added, watch.Modified:
		s.take(ctx, t, obj)
	case watch.Deleted:
		s.Ledger.remove(obj.Ref())
	}
	if ctx.Err() == nil {
		t.version = strings.Clone(meta.ResourceVersion)
	}
	return ctx.Err()
}
