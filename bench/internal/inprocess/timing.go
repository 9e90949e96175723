package inprocess

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The sides take turns, so that a slow spell of the machine falls on both.
const rounds = 5

// reviewer decides the request in body. The function that it returns lists the
// answers, which is not part of the time.
type reviewer func(ctx context.Context, r *request, body []byte) (answers func() []string, err error)

// compare checks that two reviewers agree on each request, and returns the mean
// time that each takes for one in its median round.
func compare(ctx context.Context, requests []*request, a, b reviewer, duration time.Duration) (timeA, timeB time.Duration, err error) {
	for _, r := range requests {
		var answers [2][]string
		body := r.next()
		for i, review := range []reviewer{a, b} {
			list, err := review(ctx, r, body)
			if err != nil {
				return 0, 0, err
			}
			answers[i] = slices.Compact(slices.Sorted(slices.Values(list())))
		}
		if diff := cmp.Diff(answers[0], answers[1]); diff != "" {
			return 0, 0, fmt.Errorf("the answers on %s differ (-Wicket +baseline):\n%s", r.name, diff)
		}
	}
	var times [2][]time.Duration
	for range rounds {
		for i, review := range []reviewer{a, b} {
			mean, err := meanTime(ctx, requests, review, duration/rounds)
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], mean)
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2], nil
}

func meanTime(ctx context.Context, requests []*request, review reviewer, duration time.Duration) (time.Duration, error) {
	// Neither side pays for the other's garbage.
	runtime.GC()
	start := time.Now()
	for n := len(requests); ; n += len(requests) {
		for _, r := range requests {
			if _, err := review(ctx, r, r.next()); err != nil {
				return 0, err
			}
		}
		if spent := time.Since(start); spent >= duration {
			return spent / time.Duration(n), ctx.Err()
		}
	}
}
