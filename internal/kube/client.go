// Package kube reads a cluster, for the server and the command line alike.
//
// A Client lists and watches as streams of JSON, one object at a time, so that a reader keeps only what
// it needs. client-go's reflector holds a whole list, and cannot go on from an expired page.
// Set and Namespaces keep objects; the package scan keeps only findings.
package kube

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	// DefaultPatience outlasts the restart of an API server.
	DefaultPatience = 30 * time.Second
	// shortPause caps a backoff low, since policies and labels go stale for as long as it lasts.
	shortPause = 2 * time.Second
)

// Client reads from an API server, and retries what may pass.
type Client struct {
	// PageSize is the number of objects to ask for at a time. Zero asks for all at once.
	PageSize int
	// Patience is how long a failing request is retried.
	Patience time.Duration
	// Log hears what Set and Namespaces cannot read. The zero value discards.
	Log       logr.Logger
	Discovery *discovery.DiscoveryClient

	rest rest.Interface
	// bulk is rest over HTTP/1.1, for the later pages of a list. HTTP/2 would hold up to 4 MB of each in
	// memory, and costs the API server more processor time. All else stays on it, as it notices a dead connection sooner.
	bulk rest.Interface
	// reachable is false until the server has answered, and again once it has been waited for in vain.
	reachable atomic.Bool
}

// NewClient returns a client that leaves rate limiting to the API server.
func NewClient(config *rest.Config, pageSize int) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	c := &Client{PageSize: pageSize, Patience: DefaultPatience}
	var err error
	if c.rest, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, err
	}
	bulk := rest.CopyConfig(config)
	bulk.NextProtos = []string{"http/1.1"}
	if c.bulk, err = rest.UnversionedRESTClientFor(bulk); err != nil {
		return nil, err
	}
	c.Discovery, err = discovery.NewDiscoveryClientForConfig(config)
	return c, err
}

// Retry calls try until it succeeds, fails for good, or has failed for too long.
func (c *Client) Retry(ctx context.Context, try func() error) error {
	var firstFailure time.Time
	for pauses := backoff(shortPause); ; {
		err := try()
		answered := err == nil || statusCode(err) != 0 || errors.Is(err, errCutShort)
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		exhausted := time.Since(firstFailure) >= c.Patience
		if answered || exhausted {
			c.reachable.Store(answered)
		}
		if err == nil || exhausted || !c.mayPass(err) {
			return err
		}
		pause := pauses.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause = max(pause, min(time.Duration(seconds)*time.Second, c.Patience))
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Client) mayPass(err error) bool {
	if code := statusCode(err); code != 0 {
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	// A wrong address fails at once, and a server that has gone is not waited for again by each kind.
	return c.reachable.Load()
}

// away reports whether the API server is only absent or busy. It knows what a load balancer does when nothing is behind it.
func away(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) ||
		apierrors.IsTooManyRequests(err)
}

func backoff(longest time.Duration) *wait.Backoff {
	return &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: longest}
}

func statusCode(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.ErrStatus.Code)
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
