package auditor

import (
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
)

const (
	publishPause = 500 * time.Millisecond
	retryPause   = 5 * time.Second
)

// publisher makes what the cluster shows agree with the scanner's ledger.
type publisher struct {
	*Auditor
	scanner  *scan.Scanner
	statuses *statusWriter
	reports  *reportWriter
	wake     chan struct{}

	mu sync.Mutex
	// scanned is the start of the latest full scan. It is zero until one has succeeded.
	scanned  time.Time
	periodic bool

	seed maphash.Seed
	// surveys has those of the latest publication, so that the next folds only the namespaces that have changed.
	surveys map[string]survey
	// known holds for each namespace the sorted hashes of the violations that have had their Event.
	known map[string][]uint64
	// first is true until the first publication, whose violations an earlier leader may have announced.
	first bool
	gaps  []kube.Gap
}

func newPublisher(a *Auditor, scanner *scan.Scanner) *publisher {
	return &publisher{
		Auditor: a, scanner: scanner,
		statuses: &statusWriter{client: a.writer}, reports: &reportWriter{Auditor: a, api: reportAPIFor(a.Options.Reports)},
		wake: make(chan struct{}, 1), seed: maphash.MakeSeed(), known: map[string][]uint64{}, first: true,
	}
}

// restore starts from what an earlier leader published, so that a kind which cannot be scanned
// keeps its results and no violation is announced twice.
func (p *publisher) restore(ctx context.Context) {
	p.reports.restore(ctx, p.scanner.Ledger)
	for section := range p.scanner.View().Sections() {
		p.known[section.Namespace] = p.survey(section).violations
	}
}

// scanEnded has a full scan published.
func (p *publisher) scanEnded(start time.Time, periodic bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.scanned, p.periodic = start, p.periodic || periodic
	}
	p.request()
}

func (p *publisher) request() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-p.scanner.Ledger.Changed():
		}
		pause, err := p.publish(ctx)
		if err != nil && ctx.Err() == nil {
			p.Log.Warn("some audit results could not be written; trying again", "error", err)
			p.Metrics.WriteErrors.Inc()
			pause = max(pause, retryPause)
			p.request()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// publish returns how long to rest, which grows with the cluster.
func (p *publisher) publish(ctx context.Context) (time.Duration, error) {
	p.mu.Lock()
	stamp, periodic, ready := timestamp(p.scanned), p.periodic, !p.scanned.IsZero()
	p.periodic = false
	p.mu.Unlock()
	if !ready {
		return publishPause, nil
	}
	view := p.scanner.View()
	// The end of a term may have cut a scan short, and the next leader announces for itself.
	if ctx.Err() != nil {
		return publishPause, nil
	}
	start := time.Now()
	tallies := p.sum(view)
	current := map[string][]uint64{}
	for namespace, s := range p.surveys {
		current[namespace] = s.violations
	}
	advice := view.Advice(start)
	p.setMetrics(view, tallies, advice)
	pause := max(publishPause, restFactor*time.Since(start))

	p.announce(ctx, view, current, tallies, stamp)
	p.logState(view, tallies, advice, stamp, periodic)
	return pause, errors.Join(
		p.statuses.write(ctx, view, tallies, advice, stamp, periodic),
		p.reports.write(ctx, view, current, advice, periodic),
	)
}

// sum brings the surveys up to date, and returns their tallies together.
func (p *publisher) sum(view *scan.View) tallies {
	for {
		whole, surveys := newTallies(view, p.Options.ViolationsLimit), map[string]survey{}
		for section := range view.Sections() {
			s := p.surveys[section.Namespace]
			if s.version != section.Version() {
				s = p.survey(section)
			}
			whole.merge(s.tallies)
			s.tallies.trim(whole)
			surveys[section.Namespace] = s
		}
		// More samples can only crowd out, so the second round is the last.
		sections := len(surveys)
		maps.DeleteFunc(surveys, func(_ string, s survey) bool { return s.tallies.lack(whole) })
		if p.surveys = surveys; len(surveys) == sections {
			return whole
		}
	}
}

func eachViolation(section scan.Section, visit func(owners.Object, *engine.Finding)) {
	section.Each(func(object owners.Object, result *engine.Result, _ bool) { violationsOf(object, result, visit) })
}

// violationsOf leaves out notices, which are no violations.
func violationsOf(object owners.Object, result *engine.Result, visit func(owners.Object, *engine.Finding)) {
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Action != engine.Notice {
			visit(object, f)
		}
	}
}

// survey sums up a namespace.
type survey struct {
	version scan.Version
	// violations are their hashes, in order.
	violations []uint64
	// tallies has only the constraints with something to count.
	tallies tallies
}

func (p *publisher) survey(section scan.Section) survey {
	s, limit := survey{version: section.Version(), tallies: tallies{}}, p.Options.ViolationsLimit
	section.Each(func(object owners.Object, result *engine.Result, _ bool) {
		s.tallies.addSkips(result.Skipped, limit)
		violationsOf(object, result, func(object owners.Object, f *engine.Finding) {
			s.violations = append(s.violations, p.hash(object, f))
			s.tallies.of(f.Constraint, limit).add(object.Ref, f)
		})
	})
	slices.Sort(s.violations)
	s.violations = slices.Clip(s.violations)
	return s
}

// hash identifies a violation by what a Report says of it, so that one read back from there is the same.
func (p *publisher) hash(object owners.Object, f *engine.Finding) uint64 {
	return maphash.Comparable(p.seed, [...]string{
		object.APIVersion, object.Kind, object.Name, object.UID,
		f.Constraint.Kind, f.Constraint.Name, string(f.Action), string(f.Fault), reportText(f.Field), reportText(f.Message), reportText(f.Fix),
	})
}

// announce gives an Event and a log line to each violation that was not there before.
func (p *publisher) announce(ctx context.Context, view *scan.View, current map[string][]uint64, tallies tallies, stamp string) {
	var notGrown map[constraintKey]bool
	if p.first {
		notGrown = p.statuses.notGrown(ctx, tallies)
	}
	for section := range view.Sections() {
		known := p.known[section.Namespace]
		if slices.Equal(known, current[section.Namespace]) {
			continue
		}
		// Where no whole Report tells what was there, a total that has not grown has to do.
		byTotal := !p.reports.restoredWhole(section.Namespace)
		eachViolation(section, func(object owners.Object, f *engine.Finding) {
			if _, found := slices.BinarySearch(known, p.hash(object, f)); found || byTotal && notGrown[keyOf(f.Constraint)] {
				return
			}
			p.Events.Audit(object.Ref, object.UID, *f, stamp)
			resource := telemetry.Resource{Kind: schema.FromAPIVersionAndKind(object.APIVersion, object.Kind), Namespace: object.Namespace, Name: object.Name}
			attrs := append(telemetry.FindingAttrs("audit", "violation_audited", f, resource), slog.String("audit_id", stamp), slog.Bool("semantic", true))
			p.Log.LogAttrs(ctx, slog.LevelInfo, statusText(f), attrs...)
		})
	}
	p.known, p.first = current, false
}

func (p *publisher) logState(view *scan.View, tallies tallies, advice scan.Advice, stamp string, periodic bool) {
	log := p.Log.With("process", "audit", "audit_id", stamp)
	for _, gap := range view.Gaps {
		if periodic || !slices.ContainsFunc(p.gaps, func(known kube.Gap) bool { return known.What == gap.What }) {
			log.Warn("not scanned, so its earlier results stand", "resource", gap.What, "error", gap.Reason)
		}
	}
	p.gaps = view.Gaps
	if !periodic {
		return
	}
	for _, t := range tallies.sorted() {
		log.Info("audit results for constraint", "event_type", "constraint_audited", "semantic", true,
			telemetry.ConstraintKind, t.constraint.Kind, telemetry.ConstraintName, t.constraint.Name,
			"constraint_action", string(t.constraint.Action), "constraint_violations", strconv.Itoa(t.total))
	}
	if len(advice.UnusedExemptions)+len(advice.ExpiredExemptions) > 0 {
		log.Info("some exemptions can be removed", "unused", advice.UnusedExemptions, "expired", advice.ExpiredExemptions)
	}
}

func (p *publisher) setMetrics(view *scan.View, tallies tallies, advice scan.Advice) {
	state := metrics.AuditState{
		Objects: view.Objects(), NotScanned: len(view.Gaps), ByAction: map[string]int{}, ByConstraint: map[*engine.Constraint]int{},
		Skipped: map[*engine.Constraint]int{}, UnusedExemptions: len(advice.UnusedExemptions), ExpiredExemptions: len(advice.ExpiredExemptions),
	}
	for _, t := range tallies {
		state.ByConstraint[t.constraint], state.Skipped[t.constraint] = t.total, t.skipped
		for action, n := range t.byAction {
			state.ByAction[action] += n
		}
	}
	p.Metrics.Set(state)
}
