package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// watchLifetime makes the server end a watch now and then, so that a dead connection shows.
const watchLifetime = 5 * time.Minute

// Follower is what Follow keeps up to date. It remembers the version that it has reached.
type Follower interface {
	// Resume says where the watch goes on, after a list if that takes one. Without a version it is asked again later.
	Resume(ctx context.Context) (q Query, version string)
	// Apply takes an event, which may be a bookmark. An error ends the watch.
	Apply(ctx context.Context, change watch.EventType, item []byte) error
	// WatchFailed is told why a watch broke.
	WatchFailed(err error)
}

// Follow watches until ctx ends. The pauses between attempts grow to about longestPause.
func (c *Client) Follow(ctx context.Context, f Follower, longestPause time.Duration) {
	for pauses := backoff(longestPause); ctx.Err() == nil; {
		if q, version := f.Resume(ctx); version != "" {
			started := time.Now()
			if err := c.watch(ctx, q, version, f); err != nil && ctx.Err() == nil {
				f.WatchFailed(err)
			}
			if time.Since(started) > longestPause {
				pauses = backoff(longestPause)
			}
		}
		_ = sleep(ctx, pauses.Step())
	}
}

// Persist calls try until it succeeds or ctx ends. The pauses between attempts grow to about longestPause.
func Persist(ctx context.Context, longestPause time.Duration, try func() bool) {
	for pauses := backoff(longestPause); ctx.Err() == nil && !try(); {
		_ = sleep(ctx, pauses.Step())
	}
}

// Expired reports whether a watch failed because the server cannot go on from its version.
func Expired(err error) bool {
	return statusCode(err) == http.StatusGone || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

func (c *Client) watch(ctx context.Context, q Query, version string, f Follower) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+stallTimeout)
	defer cancel()
	body, err := withParams(c.get(q), "watch", "true", "resourceVersion", version,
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
		change := watch.EventType(event.Type)
		if change == watch.Error {
			failure := &apierrors.StatusError{}
			return errors.Join(json.Unmarshal(event.Object.Raw, &failure.ErrStatus), failure)
		}
		if err := f.Apply(ctx, change, event.Object.Raw); err != nil {
			return err
		}
	}
}
