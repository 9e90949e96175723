package controller

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// batchWindow gathers a burst of changes into one pass.
const batchWindow = 50 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// passFunc is one pass. It may ask for another after a delay, and an error is
// retried with backoff.
type passFunc func(context.Context) (again time.Duration, err error)

// addLoop runs pass on every replica: once at the start, then after each trigger. A pass reconciles a whole
// set: policies load as one and the webhook has one list of rules, so a key for each object would only repeat the work.
func (m *Manager) addLoop(name string, pass passFunc, triggers ...source.Source) error {
	// Errors always show; the lines about starting and stopping only at DEBUG.
	log := m.GetLogger().WithValues("controller", name).V(1)
	c, err := controller.New(name, m, controller.Options{
		Reconciler: reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			again, err := pass(ctx)
			if err != nil && ctx.Err() == nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: again}, nil
		}),
		LogConstructor:     func(*reconcile.Request) logr.Logger { return log },
		NeedLeaderElection: new(false),
		SkipNameValidation: new(true),
		UsePriorityQueue:   new(false),
		RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](batchWindow, 5*time.Second),
	})
	if err != nil {
		return err
	}
	for _, trigger := range append(triggers, new(signal)) {
		if err := c.Watch(trigger); err != nil {
			return err
		}
	}
	return nil
}

// changes triggers on any change to the manager's cached objects of a type.
func (m *Manager) changes(of client.Object, filters ...predicate.Predicate) source.Source {
	return source.Kind(m.GetCache(), of, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	}), filters...)
}

// receive triggers on each value from a channel.
func receive(ch <-chan struct{}) source.Source {
	return source.Func(func(ctx context.Context, q queue) error {
		go func() {
			for {
				select {
				case <-ch:
					q.Add(reconcile.Request{})
				case <-ctx.Done():
					return
				}
			}
		}()
		return nil
	})
}

// signal triggers any number of loops. The zero value is ready to use.
type signal struct {
	mu     sync.Mutex
	queues []queue
}

// Start implements source.Source. It queues a pass, as a Notify may have come first.
func (s *signal) Start(_ context.Context, q queue) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = append(s.queues, q)
	q.Add(reconcile.Request{})
	return nil
}

// Notify schedules a pass of each loop, without blocking.
func (s *signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.queues {
		q.AddAfter(reconcile.Request{}, batchWindow)
	}
}

// String names the source in controller-runtime's logs.
func (*signal) String() string { return "signal" }
