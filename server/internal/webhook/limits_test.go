package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/test/fixture"
)

// denying could deny any request.
func denying() string { return echo() + fixture.Constraint("Echo", "no", "") }

func TestAnUpdateOfTheLargestObjectIsReviewed(t *testing.T) {
	h := start(t, echo()+fixture.Constraint("Echo", "no", ""))
	large := "---\n{apiVersion: example.com/v1, kind: Thing, metadata: {name: one}, say: [a], data: " + strings.Repeat("x", 3<<20) + "}"
	if got := h.admit(review{operation: "UPDATE", object: large, old: large}); got.Message != "[no] a" {
		t.Errorf("got %+v", got)
	}
}

func TestALargerRequestIsDenied(t *testing.T) {
	body := review{note: []string{strings.Repeat("x", 100_000)}}.bytes(t)
	if got := start(t, echo(), fmt.Sprint("--max-request-bytes=", len(body))); !got.read(got.post("/v1/admit", bytes.NewReader(body))).Allowed {
		t.Error("a request of exactly the limit was refused")
	}
	h := start(t, denying(), fmt.Sprint("--max-request-bytes=", len(body)-1))
	// A MultiReader hides the length, as chunked encoding does.
	for _, reader := range []io.Reader{bytes.NewReader(body), io.MultiReader(bytes.NewReader(body))} {
		if got := h.read(h.post("/v1/admit", reader)); got.Allowed || got.Code != 413 || !strings.Contains(got.Message, "--max-request-bytes") {
			t.Errorf("got %+v, want a denial with 413", got)
		}
	}
	if w := h.post("/v1/admit", bytes.NewReader(make([]byte, len(body)))); w.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("without a uid: got HTTP %d, want 413", w.Code)
	}
	h.wantMetrics(`wicket_requests_refused_total{reason="too_large"} 3`)
	if used := h.bodies.memory.used.Load(); used != 0 {
		t.Errorf("%d bytes were not given back", used)
	}
}

func TestTruncationKeepsTheDenial(t *testing.T) {
	h := start(t, echo()+fixture.Constraint("Echo", "no", "")+fixture.Constraint("Echo", "hm", "enforcementAction: warn"))
	for _, tt := range []struct{ count, size int }{{3 * maxLines, 1}, {40, 2 * maxLineBytes}} {
		var say []string
		for i := range tt.count {
			say = append(say, fmt.Sprint(i, strings.Repeat("é", tt.size)))
		}
		got := h.admit(review{say: say})
		for _, lines := range [][]string{strings.Split(got.Message, "\n"), got.Warnings} {
			kept, text := len(lines)-1, strings.Join(lines, "")
			if want := fmt.Sprintf("... and %d more", tt.count-kept); !strings.HasPrefix(lines[kept], want) {
				t.Errorf("the last line is %.80q, want %q", lines[kept], want)
			}
			if got.Allowed || kept > maxLines || len(text) > maxBytes+100 || strings.ContainsRune(text, '\ufffd') {
				t.Errorf("allowed is %v, with %d lines of %d bytes", got.Allowed, kept, len(text))
			}
		}
	}
	h.wantMetrics("wicket_responses_truncated_total 2")
}

// hold starts a request that stays in its Namespace lookup until the result is called.
func (h *harness) hold(r review) (finish func() answer) {
	arrived, proceed, done := make(chan bool), make(chan bool), make(chan *httptest.ResponseRecorder)
	h.Namespaces = lookup(func(_ context.Context, name string) (*engine.Object, error) {
		if name == "held" {
			arrived <- true
			<-proceed
		}
		return nil, nil
	})
	r.namespace = "held"
	body := r.bytes(h.t)
	go func() { done <- h.post("/v1/admit?timeout=30s", bytes.NewReader(body)) }()
	<-arrived
	return func() answer {
		close(proceed)
		return h.read(<-done)
	}
}

func TestOverloadIsShedAsADenial(t *testing.T) {
	for name, tt := range map[string]struct {
		flag        string
		review      review
		smallPasses bool
	}{
		"requests": {"--max-requests-inflight=1", review{}, false},
		"memory":   {"--max-requests-inflight=2", review{note: []string{strings.Repeat(",", largeBodies/costPerValue)}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, denying(), tt.flag)
			finish := h.hold(tt.review)
			w := h.post("/v1/admit", bytes.NewReader(tt.review.bytes(t)))
			if got := h.read(w); got.Allowed || got.Code != 429 || !strings.Contains(w.Body.String(), `"retryAfterSeconds":1`) {
				t.Errorf("got %s, want a denial with 429 and a time to retry", w.Body)
			}
			h.wantMetrics(`wicket_requests_refused_total{reason="overload"} 1`, "wicket_requests_in_flight 1")
			if got := h.admit(review{}); got.Allowed != tt.smallPasses {
				t.Errorf("a small request meanwhile: got %+v", got)
			}
			if !finish().Allowed || !h.admit(tt.review).Allowed {
				t.Error("the webhook did not recover")
			}
		})
	}
}

func TestAPanicDeniesOneRequest(t *testing.T) {
	h := start(t, denying(), "--max-requests-inflight=1")
	h.Namespaces = lookup(func(_ context.Context, name string) (*engine.Object, error) {
		if name == "cursed" {
			panic("the cause")
		}
		return nil, nil
	})
	if got := h.admit(review{namespace: "cursed"}); got.Allowed || got.Code != 500 {
		t.Errorf("got %+v, want a denial with 500", got)
	}
	if !h.admit(review{}).Allowed || !strings.Contains(h.logged(), "the cause") {
		t.Errorf("the next request failed, or the log lacks the cause: %s", h.logged())
	}
	h.wantMetrics(`wicket_requests_refused_total{reason="panic"} 1`)
}

func runaway() string {
	return template("Runaway", `violation contains {"msg": "never"} if {
	n := numbers.range(1, 1000 + count(input.review.name))
	some a in n; some b in n; some c in n; some d in n
	a + b + c + d < 0
}`)
}

func TestARunawayThatOnlyWarnsLeavesRoomForOtherRequests(t *testing.T) {
	for action, refused := range map[string]bool{"warn": false, "dryrun": false, "deny": true} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			h := start(t, runaway()+denying()+fixture.Constraint("Runaway", "slow", "enforcementAction: "+action),
				"--max-requests-inflight=12", "--max-serving-threads=1", "--evaluation-timeout=1h")
			const requests = 24
			body, answers := review{}.bytes(t), make(chan *httptest.ResponseRecorder, requests)
			var clients sync.WaitGroup
			t.Cleanup(clients.Wait) // The end of the test cancels those that still wait.
			for sent := 0; sent < requests && len(answers) < 4; sent++ {
				clients.Go(func() { answers <- h.post("/v1/admit?timeout=30s", bytes.NewReader(body)) })
				time.Sleep(50 * time.Millisecond)
			}
			for range 4 {
				got := h.read(<-answers)
				if got.Allowed == refused || (got.Code == 429) != refused || strings.Contains(fmt.Sprint(got.Warnings), "[slow] it was not evaluated") != (action == "warn") {
					t.Errorf("got %+v", got)
				}
			}
		})
	}
}

func TestARunawayPolicyIsStoppedWithinTheTimeout(t *testing.T) {
	for action, allowed := range map[string]bool{"deny": false, "warn": true} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			// Only the query can end the evaluation before the test itself times out.
			h := start(t, runaway()+echo()+fixture.Constraint("Runaway", "slow", "enforcementAction: "+action)+
				fixture.Constraint("Echo", "hm", "enforcementAction: warn"), "--evaluation-timeout=1h")
			got := h.send("/v1/admit?timeout=2s", review{say: []string{"still decided"}})
			text := got.Message + strings.Join(got.Warnings, "\n")
			if got.Allowed != allowed || !strings.Contains(text, "[slow] template runaway was stopped") || !strings.Contains(text, "[hm] still decided") {
				t.Errorf("got %+v", got)
			}
			h.wantMetrics(`wicket_evaluation_timeouts_total{template="runaway"} 1`)
			if log := h.logged(); !strings.Contains(log, `"constraint_name":"slow"`) {
				t.Errorf("the log does not name the constraint: %s", log)
			}
		})
	}
}

func TestARequestThatNothingCouldDenyIsAdmittedWithoutAReview(t *testing.T) {
	policies := echo() + fixture.Constraint("Echo", "hm", "enforcementAction: warn") +
		fixture.Constraint("Echo", "no", "match: {namespaces: [strict, cursed-strict], kinds: [{apiGroups: [example.com], kinds: [Thing]}]}")
	large := []string{strings.Repeat("x", 100_000)}
	for name, tt := range map[string]struct {
		flag, prefix string
		note         []string
		code         int32
	}{
		"overload":     {flag: "--max-requests-inflight=1", code: 429},
		"too large":    {flag: "--max-request-bytes=50000", note: large, code: 413},
		"no Namespace": {flag: "--mode=deny", prefix: "cursed-", code: 500},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, policies, tt.flag)
			defer h.hold(review{})()
			h.Namespaces = lookup(func(context.Context, string) (*engine.Object, error) { return nil, errors.New("not found") })
			if got := h.admit(review{namespace: tt.prefix + "strict", note: tt.note}); got.Allowed || got.Code != tt.code {
				t.Errorf("where a constraint denies: got %+v", got)
			}
			if got := h.admit(review{namespace: tt.prefix + "mild", note: tt.note}); !got.Allowed || len(got.Warnings) != 1 {
				t.Errorf("where none does: got %+v", got)
			}
		})
	}
}

func TestOverloadDoesNotReachTheLabelCheck(t *testing.T) {
	h := start(t, denying(), "--max-requests-inflight=1")
	defer h.hold(review{})()
	if got := h.send("/v1/admitlabel", review{object: "{apiVersion: v1, kind: Namespace, metadata: {name: new}}"}); !got.Allowed {
		t.Errorf("got %+v", got)
	}
}

func TestTimeThatIsSpentWaitingGivesARetryAndNoFault(t *testing.T) {
	h := start(t, denying())
	h.Namespaces = lookup(func(ctx context.Context, _ string) (*engine.Object, error) {
		<-ctx.Done()
		return nil, nil
	})
	if got := h.send("/v1/admit?timeout=10ms", review{}); got.Allowed || got.Code != 429 {
		t.Errorf("got %+v", got)
	}
	if text := h.scrape(); strings.Contains(text, `wicket_evaluation_timeouts_total{template="echo"} 1`) {
		t.Error("the template was charged")
	}
}

func TestEveryConstraintIsHeardAmongTooManyWarnings(t *testing.T) {
	h := start(t, echo()+template("Last", `violation contains {"msg": "zzz"}`)+
		fixture.Constraint("Echo", "hm", "enforcementAction: warn")+fixture.Constraint("Last", "last", "enforcementAction: warn"))
	var say []string
	for i := range 100 {
		say = append(say, fmt.Sprint(i, strings.Repeat("é", 100)))
	}
	got := h.admit(review{say: say}).Warnings
	want := fmt.Sprintf("... and %d more; wicket check lists them all. They are from Echo/hm", len(say)+1-(len(got)-1))
	if size := len(strings.Join(got, "")); size > maxWarningRunes || got[len(got)-2] != "[last] zzz" || got[len(got)-1] != want {
		t.Errorf("got %d bytes, ending in %q", size, got[len(got)-2:])
	}
	if got := h.admit(review{say: say[:38]}).Warnings; len(got) != 39 {
		t.Errorf("of 39 warnings that fit, got %d", len(got))
	}
}
