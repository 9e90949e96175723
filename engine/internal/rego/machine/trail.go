package machine

import (
	"context"
	"slices"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/basis"
	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// maxTrail is where an evaluation counts as having read all that its code can reach.
const maxTrail = 128

// maxAsk is how long a question may take before its answer counts as changed.
const maxAsk = time.Second

// trail is what one evaluation has read of data.
//
// It knows the levels of the inventory by their identity. A step from one to the next reads only
// that the next is there. Any other use of a level reads all of it, and so does a step to an object.
type trail struct {
	// instance is nil unless the evaluation is recorded.
	instance *Instance
	reads    []basis.Read
	levels   []level
	// lost says that reads is not complete.
	lost bool
}

type level struct {
	identity value.Identity
	path     basis.Path
}

// RunRecorded is Run that also records what the evaluation reads of data.inventory.
func (in *Instance) RunRecorded(ctx context.Context, limits schedule.Limits, input, data value.Value, shared *share.Values, to basis.Recorder) (result value.Value, err error) {
	p := in.program
	if in.parameters.Load() == nil {
		in.parameters.Store(new(input.With("review", value.Value{})))
	}
	m := p.pool.Get().(*machine)
	defer p.release(m)
	defer m.trail.end(to, p.reads)
	defer builtin.Recover(&err)

	in.begin(ctx, m, limits, input, data)
	m.shared, m.trail.instance, m.trail.lost = shared, in, p.overrides
	result = p.entry.run(m)
	m.Bound(result)
	return result, nil
}

func (t *trail) end(to basis.Recorder, all *plan.Reads) {
	if t.lost {
		to.Add(basis.Read{Use: basis.Reach, Code: all})
	} else {
		to.Add(t.reads...)
	}
	clear(t.reads)
	clear(t.levels)
	*t = trail{reads: t.reads[:0], levels: t.levels[:0]}
}

func (t *trail) on() bool { return t.instance != nil && !t.lost }

func (t *trail) add(read basis.Read) {
	if !slices.Contains(t.reads, read) {
		t.reads = append(t.reads, read)
		t.lost = t.lost || len(t.reads) > maxTrail
	}
}

func (t *trail) content(path basis.Path) {
	t.add(basis.Read{Use: basis.Content, Path: path, Code: t.instance.program.reads})
}

// use records that all of a value may be read.
func (m *machine) use(v value.Value) {
	if v.Kind() != value.Object {
		return
	}
	if v.Identity() == m.regs[plan.Data].Identity() {
		m.trail.content(basis.Path{})
	}
	for i := range m.trail.levels {
		if l := &m.trail.levels[i]; l.identity == v.Identity() {
			m.trail.content(l.path)
		}
	}
}

// descend records the steps from a value along some keys.
func (m *machine) descend(v value.Value, keys []value.Value) {
	t := &m.trail
	if v.Kind() != value.Object {
		return
	}
	if v.Identity() == m.regs[plan.Data].Identity() {
		if len(keys) == 0 {
			t.content(basis.Path{})
		} else if keys[0].Str() == "inventory" {
			t.walk(basis.Path{}, v.Get(keys[0]), keys[1:])
		}
	}
	for i := range len(t.levels) {
		if t.levels[i].identity == v.Identity() {
			t.walk(t.levels[i].path, v, keys)
		}
	}
}

func (t *trail) walk(path basis.Path, v value.Value, keys []value.Value) {
	for _, key := range keys {
		if path.Leaf() {
			break
		}
		if key.Kind() != value.String {
			t.content(path)
			return
		}
		path, v = path.Child(key.Str()), v.Field(key.Str())
	}
	// An empty object has no identity of its own.
	if path.Leaf() || v.Defined() && len(v.Members()) == 0 {
		t.content(path)
		return
	}
	t.add(basis.Read{Use: basis.Presence, Path: path})
	if l := (level{v.Identity(), path}); v.Defined() && !slices.Contains(t.levels, l) {
		t.levels = append(t.levels, l)
	}
}

// question is a function for which plan.Func.Surveys holds, under the parameters of one constraint.
type question struct {
	instance *Instance
	function *function
	*plan.Reads
}

// Ask implements basis.Function.
func (q question) Ask(ctx context.Context, args []value.Value, data value.Value) (result value.Value, err error) {
	p := q.instance.program
	m := p.pool.Get().(*machine)
	defer p.release(m)
	defer builtin.Recover(&err)

	q.instance.begin(ctx, m, schedule.Limits{Deadline: time.Now().Add(maxAsk)}, *q.instance.parameters.Load(), data)
	for i, param := range q.function.params {
		m.regs[param] = args[i]
	}
	return q.function.run(m), nil
}

// ask calls a question's function, and records its answer in place of all that it has read.
func (m *machine) ask(q question, args []value.Value) value.Value {
	for _, arg := range args {
		m.use(arg)
	}
	asked, small := basis.Encode(value.NewArray(args...))
	for i, param := range q.function.params {
		m.regs[param] = args[i]
	}
	// Rules that are first evaluated in here must be evaluated again outside, where their reads count.
	before, epoch := len(m.trail.reads), m.epoch
	m.newEpoch()
	result := q.function.run(m)
	m.epoch = epoch
	if t := &m.trail; small && len(t.reads) > before {
		if answer, ok := basis.Encode(result); ok {
			clear(t.reads[before:])
			t.reads = t.reads[:before]
			t.add(basis.Read{Use: basis.Question, Code: q, Args: asked, Answer: answer})
		}
	}
	return result
}
