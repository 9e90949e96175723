package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
)

const (
	// maxImpliedBytes is for the implied objects of all reviews that run against a deadline.
	maxImpliedBytes = 128 << 20
	// bytesPerSubject is about what reviewing an object takes besides the object.
	bytesPerSubject = 16 << 10
	// fewImpliedBytes holds a usual workflow. It is not charged, so that large ones cannot crowd it out.
	fewImpliedBytes = 512 << 10
	// maxExpansions is for a machine with more cores than memory.
	maxExpansions = 4
)

// ErrBusy is the error of a review with a deadline that has no room beside the others. It may be tried again.
var ErrBusy = errors.New("too many large workflows are under review")

// crowd bounds the reviews of objects that can imply hundreds of times their own size.
// A limit on requests or on their bytes does not, and deriving them cannot be interrupted.
type crowd struct {
	expanding chan struct{}
	bytes     atomic.Int64
}

func newCrowd() *crowd {
	return &crowd{expanding: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxExpansions))}
}

// enter derives subjects in its turn, and holds room for them until leave is called.
func (c *crowd) enter(ctx context.Context, derive func() ([]*subject, error)) (subjects []*subject, leave func(), err error) {
	select {
	case c.expanding <- struct{}{}:
		defer func() { <-c.expanding }()
	case <-ctx.Done():
		return nil, nil, fmt.Errorf("%w: %w", ErrBusy, ctx.Err())
	}
	if subjects, err = derive(); err != nil {
		return nil, nil, err
	}
	var size int64
	for _, s := range subjects[1:] {
		size += int64(bytesPerSubject + s.input.Field("object").Size(max(0, maxImpliedBytes-int(size))))
	}
	if size <= fewImpliedBytes {
		return subjects, func() {}, nil
	}
	leave = func() { c.bytes.Add(-size) }
	// The only one may pass the limit, or it could never be reviewed.
	if total := c.bytes.Add(size); total > maxImpliedBytes && total != size {
		leave()
		return nil, nil, ErrBusy
	}
	return subjects, leave, nil
}
