package scan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// readAhead is how many objects may wait for a review, so that a worker seldom sleeps between two.
const readAhead = 8

// part is one list of a target.
type part struct {
	kube.Query
	// only, unless it is nil, has the objects of the list that are to be reviewed.
	only  selection
	visit Visitor
}

func (p part) isWhole(t *target) bool { return p.Query == t.Query && p.only == nil }

// refresh lists a target, and leaves it followed. If the list fails, the follower lists it again.
// A part of a target that owes a list is left to that.
func (s *Scanner) refresh(ctx context.Context, t *target, p part) {
	if !p.isWhole(t) && t.owesList() || t.listing.Acquire(ctx, 1) != nil {
		return
	}
	defer t.listing.Release(1)
	if s.follow != nil {
		s.follow(t)
	}
	if !s.list(ctx, t, p) && s.isOptional(t) {
		t.stopFollowing()
	}
}

// list reports whether it read all the objects of a part. It needs t.listing.
func (s *Scanner) list(ctx context.Context, t *target, p part) bool {
	var err error
	if p.isWhole(t) && t.owesList() {
		err = s.place(ctx, t)
	}
	if err == nil {
		err = s.reviewAll(ctx, t, p)
	}
	if ctx.Err() == nil && (err != nil || p.isWhole(t)) {
		s.setFailure(t, err)
	}
	if err != nil {
		t.listFailed()
	}
	return err == nil
}

// place lets a target's watch begin, if it is to have one.
func (s *Scanner) place(ctx context.Context, t *target) (err error) {
	version := ""
	if s.follow != nil && t.Resource.Watchable {
		version, err = s.client.Present(ctx, t.Query)
	}
	if err == nil {
		t.repay(version)
	}
	return err
}

// reviewAll reviews the objects of a part on all cores, and then drops from the ledger those that are gone.
func (s *Scanner) reviewAll(ctx context.Context, t *target, p part) error {
	q, pass := p.Query, t.beginList(s.Ledger)
	defer t.endList()
	items := make(chan *bytes.Buffer, readAhead)
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	var unreadable atomic.Pointer[error]
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for item := range items {
				obj, err := engine.ParseObject(item.Bytes())
				if buffers.Put(item); err != nil {
					unreadable.Store(&err)
				} else if p.only == nil || p.only[objectKeyOf(obj.Ref())] {
					t.unlessWatched(obj, s.review(ctx, obj, p.visit))
				}
			}
		})
	}
	var expect func(int)
	if s.opts.Progress != nil {
		expect = s.opts.Progress.Expect
	}
	_, err := s.client.List(ctx, q, expect, func(item []byte) {
		buffer := buffers.Get().(*bytes.Buffer)
		buffer.Reset()
		buffer.Write(item)
		items <- buffer
	})
	close(items)
	workers.Wait()
	if cause := unreadable.Load(); err == nil && cause != nil {
		err = fmt.Errorf("an object could not be read: %w", *cause)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	namespace := q.Namespace
	if !q.Resource.Namespaced {
		namespace = ""
	}
	s.Ledger.sweep(q.Resource.GroupKind(), namespace, p.only, pass)
	return nil
}
