package metrics

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
)

// A decision is what one constraint made of one request: one of these, or an action.
const (
	allow  engine.Action = "allow"
	exempt engine.Action = "exempt"
	skip   engine.Action = "skip"
)

// decisions lists the values of the label action. Counters and bit sets use its order.
func decisions() [7]engine.Action {
	return [...]engine.Action{allow, exempt, skip, engine.Deny, engine.Warn, engine.DryRun, engine.Notice}
}

const allowIndex, exemptIndex, skipIndex, firstActionIndex = 0, 1, 2, 3

// Reviews counts by constraint, template and exemption. It is a collector of its own, which
// follows the live policies: counting takes no lock, and what is deleted has no series left.
type Reviews struct {
	policies func() *engine.Policies
	rebuild  sync.Mutex
	live     atomic.Pointer[series]

	decisions, timeouts, errors, fallback, exempted, expiry *prometheus.Desc
}

// series holds the counters for one snapshot of the policies.
type series struct {
	policies    *engine.Policies
	constraints map[constraintKey]*constraintSeries
	// loaded has the same counters, under keys that are quicker to look up.
	loaded     map[*engine.Constraint]*constraintSeries
	templates  map[string]*templateSeries
	exemptions map[string]*atomic.Uint64
}

type constraintKey struct{ kind, name string }

type constraintSeries struct {
	counts   [7]atomic.Uint64
	template *templateSeries
}

type templateSeries struct {
	duration         prometheus.Histogram
	timeouts, errors atomic.Uint64
}

func newReviews(policies func() *engine.Policies) *Reviews {
	r := &Reviews{
		policies:  policies,
		decisions: describe("wicket_decisions_total", "Requests by what a constraint made of them.", "constraint_kind", "constraint_name", "action"),
		timeouts:  describe("wicket_evaluation_timeouts_total", "Evaluations that were stopped for taking too long.", "template"),
		errors:    describe("wicket_evaluation_errors_total", "Evaluations that failed.", "template"),
		fallback:  describe("wicket_template_fallback", "1 if the template runs on the interpreter because it could not be compiled.", "template"),
		exempted:  describe("wicket_exempted_findings_total", "Findings that an Exemption lifted.", "exemption"),
		expiry:    describe("wicket_exemption_expiry_timestamp_seconds", "When an Exemption ends.", "exemption"),
	}
	r.live.Store(&series{})
	return r
}

func evaluationDuration(template string) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:        "wicket_evaluation_duration_seconds",
		Help:        "Time that one constraint takes on one request.",
		ConstLabels: prometheus.Labels{"template": template},
		Buckets:     []float64{0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3},
	})
}

func (r *Reviews) current() *series {
	if live := r.live.Load(); live.policies == r.policies() {
		return live
	}
	r.rebuild.Lock()
	defer r.rebuild.Unlock()
	live := r.live.Load()
	if policies := r.policies(); live.policies != policies {
		live = live.carryOver(policies)
		r.live.Store(live)
	}
	return live
}

// carryOver keeps the counters of whatever is still there under the same name.
func (s *series) carryOver(policies *engine.Policies) *series {
	next := &series{policies, map[constraintKey]*constraintSeries{}, map[*engine.Constraint]*constraintSeries{}, map[string]*templateSeries{}, map[string]*atomic.Uint64{}}
	for _, c := range policies.Constraints() {
		name, key := c.Template.Name, constraintKey{c.Kind, c.Name}
		template := cmp.Or(next.templates[name], s.templates[name])
		if template == nil {
			template = &templateSeries{duration: evaluationDuration(name)}
		}
		next.templates[name] = template
		if next.constraints[key] = s.constraints[key]; next.constraints[key] == nil {
			next.constraints[key] = &constraintSeries{template: template}
		}
		next.loaded[c] = next.constraints[key]
	}
	for _, exemption := range policies.Exemptions() {
		next.exemptions[exemption.Name] = cmp.Or(s.exemptions[exemption.Name], new(atomic.Uint64))
	}
	return next
}

// of is nil for a constraint that was deleted during its review.
func (s *series) of(c *engine.Constraint) *constraintSeries {
	if counters := s.loaded[c]; counters != nil {
		return counters
	}
	return s.constraints[constraintKey{c.Kind, c.Name}]
}

// Observe counts one review.
func (r *Reviews) Observe(result *engine.Result) {
	live := r.current()
	decided := live.countFindings(result)
	for _, evaluation := range result.Evaluated {
		if counters := live.of(evaluation.Constraint); counters != nil {
			counters.template.duration.Observe(evaluation.Duration.Seconds())
			if decided[evaluation.Constraint] == 0 {
				counters.counts[allowIndex].Add(1)
			}
		}
	}
}

// countFindings counts each decision of a constraint once, however many findings
// share it, and returns them as bit sets.
func (s *series) countFindings(result *engine.Result) map[*engine.Constraint]uint8 {
	total := len(result.Findings) + len(result.Exempted) + len(result.Skipped)
	if total == 0 {
		return nil
	}
	decided := make(map[*engine.Constraint]uint8, total)
	decide := func(c *engine.Constraint, index int) {
		if counters := s.of(c); counters != nil && decided[c]&(1<<index) == 0 {
			decided[c] |= 1 << index
			counters.counts[index].Add(1)
		}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		for index, action := range decisions() {
			if index >= firstActionIndex && telemetry.HasAction(f, action) {
				decide(f.Constraint, index)
			}
		}
		if lowered := s.exemptions[f.Exemption]; lowered != nil {
			lowered.Add(1)
		}
		s.countFault(f)
	}
	for i := range result.Exempted {
		f := &result.Exempted[i]
		decide(f.Constraint, exemptIndex)
		if lifted := s.exemptions[f.Exemption]; lifted != nil {
			lifted.Add(1)
		}
		s.countFault(f)
	}
	for _, skipped := range result.Skipped {
		decide(skipped.Constraint, skipIndex)
	}
	return decided
}

func (s *series) countFault(f *engine.Finding) {
	if f.Fault == "" {
		return
	}
	switch counters := s.of(f.Constraint); {
	case counters == nil:
	case f.Fault == engine.FaultTimeout:
		counters.template.timeouts.Add(1)
	default:
		counters.template.errors.Add(1)
	}
}

// Describe implements prometheus.Collector.
func (r *Reviews) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{r.decisions, r.timeouts, r.errors, r.fallback, r.exempted, r.expiry} {
		out <- desc
	}
	evaluationDuration("").Describe(out)
}

// Collect implements prometheus.Collector.
func (r *Reviews) Collect(out chan<- prometheus.Metric) {
	live := r.current()
	if live.policies == nil {
		return
	}
	count := func(desc *prometheus.Desc, n *atomic.Uint64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n.Load()), labels...)
	}
	for _, c := range live.policies.Constraints() {
		counts := &live.of(c).counts
		for index, action := range decisions() {
			// A constraint's own action starts at zero, or increase() would miss its first finding.
			if counts[index].Load() > 0 || action == c.Action {
				count(r.decisions, &counts[index], c.Kind, c.Name, string(action))
			}
		}
	}
	for name, template := range live.templates {
		out <- template.duration
		count(r.timeouts, &template.timeouts, name)
		count(r.errors, &template.errors, name)
	}
	for _, template := range live.policies.Templates() {
		out <- prometheus.MustNewConstMetric(r.fallback, prometheus.GaugeValue, truth(template.Fallback != ""), template.Name)
	}
	for _, exemption := range live.policies.Exemptions() {
		count(r.exempted, live.exemptions[exemption.Name], exemption.Name)
		if !exemption.ExpiresAt.IsZero() {
			out <- prometheus.MustNewConstMetric(r.expiry, prometheus.GaugeValue, float64(exemption.ExpiresAt.Unix()), exemption.Name)
		}
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
