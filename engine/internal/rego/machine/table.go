package machine

import (
	"cmp"
	"math"
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// maxCollectedRows bounds a comprehension's table, which unlike a set cannot shed its duplicates.
	maxCollectedRows = 1 << 17
	// overflowed leaves every block of the loops that have passed that bound.
	overflowed outcome = math.MaxInt
)

// table is a nest of loops whose rows are kept. When data changes, it drops the rows of
// what has changed, and runs the loops over a source that holds nothing else.
type table struct {
	*plan.Rows
	id    int
	loops step
	// sorted is set if the rows are also wanted in the order of their first cells.
	sorted bool
}

// rows is the content of a table for one source.
type rows struct {
	source value.Value
	// byPath is the order in which the loops give the rows. byCell keeps it among equals.
	byPath, byCell []*row
	// tooMany is set in place of the rows.
	tooMany bool
}

type row struct {
	// values are the key at each level, and then the cells.
	values []value.Value
	// serial orders the rows of one path, which always come from one run.
	serial int
}

func (c *compiler) table(s *plan.Stmt, loops step, sorted bool) *table {
	return &table{Rows: s.Rows, id: claim(&c.sizes.kept), loops: loops, sorted: sorted}
}

func (t *table) path(r *row) []value.Value  { return r.values[:len(t.Levels)] }
func (t *table) cells(r *row) []value.Value { return r.values[len(t.Levels):] }

// keptScan gives a Collect the rows that a Scan would add to it.
func (c *compiler) keptScan(s *plan.Stmt, next step) step {
	into := c.collects[s.Rows.Into]
	list := into.list
	t := c.table(s, nil, into.Kind != value.Array)
	c.tables[t.Into] = t
	t.loops = c.scan(s, end)
	delete(c.tables, t.Into)
	return func(m *machine) outcome {
		current := t.current(m)
		if current.tooMany {
			t.loops(m)
			return next(m)
		}
		all, l := current.byPath, &m.lists[list]
		if t.sorted {
			all = current.byCell
		}
		if len(all) > 0 {
			room := len(all) * len(t.cells(all[0]))
			m.Charge(room * value.Overhead)
			l.values = slices.Grow(l.values, room)
		}
		for _, r := range all {
			l.values = append(l.values, t.cells(r)...)
		}
		return next(m)
	}
}

// current returns the rows for the present data.
func (t *table) current(m *machine) *rows {
	s, data := &m.kept[t.id], m.regs[plan.Data]
	if k := s.known(data); k != nil {
		return k.rows
	}
	var source value.Value
	if len(t.Levels) > 0 {
		source = m.regs[t.Source]
	}
	next := &rows{source: source}
	switch last := s.latest.Load(); {
	case last != nil && last.rows.tooMany:
		next = last.rows
	case last == nil || !t.Rest.Same(last.data, data):
		t.merge(m, next, nil, t.fill(m, source))
	case last.rows.source.Identity() == source.Identity():
		return s.confirm(last, data).rows
	default:
		d := difference{table: t, m: m, rows: last.rows.byPath}
		changed := d.level(last.rows.source, source, nil)
		next.byPath, next.byCell = last.rows.byPath, last.rows.byCell
		t.merge(m, next, d.stale, t.fill(m, changed))
	}
	if t.Into != plan.None && len(next.byPath) > maxCollectedRows {
		next = &rows{tooMany: true}
	}
	return s.remember(kept{rows: next, data: data}).rows
}

// filling is a run of a table's loops.
type filling struct {
	table *table
	rows  []*row
}

func (f *filling) add(m *machine, cells []value.Value) {
	levels := f.table.Levels
	m.Charge((len(cells) + 1) * value.Overhead)
	values := make([]value.Value, len(levels), len(levels)+len(cells))
	for i, level := range levels {
		values[i] = m.regs[level.Key]
	}
	f.rows = append(f.rows, &row{append(values, cells...), len(f.rows)})
}

// fill returns the rows that the loops give for a source.
func (t *table) fill(m *machine, source value.Value) []*row {
	f, outer, whole := &filling{table: t}, m.filling, m.regs[t.Source]
	if m.filling = f; len(t.Levels) > 0 {
		m.regs[t.Source] = source
	}
	t.loops(m)
	m.filling, m.regs[t.Source] = outer, whole
	return f.rows
}

// merge gives r new lists, without some rows and with others. Both come in the order of byPath.
func (t *table) merge(m *machine, r *rows, stale, fresh []*row) {
	byPath := func(a, b *row) int {
		return cmp.Or(slices.CompareFunc(t.path(a), t.path(b), m.Compare), a.serial-b.serial)
	}
	if r.byPath = splice(r.byPath, stale, fresh, byPath); !t.sorted {
		return
	}
	byCell := func(a, b *row) int {
		if order := m.Compare(t.cells(a)[0], t.cells(b)[0]); order != 0 {
			return order
		}
		return byPath(a, b)
	}
	slices.SortFunc(stale, byCell)
	slices.SortFunc(fresh, byCell)
	r.byCell = splice(r.byCell, stale, fresh, byCell)
}

// splice returns a list without stale and with fresh, all of which are in order. It changes none of them.
func splice(list, stale, fresh []*row, order func(a, b *row) int) []*row {
	if len(stale)+len(fresh) == 0 {
		return list
	}
	out := make([]*row, 0, len(list)-len(stale)+len(fresh))
	for len(list) > 0 && len(stale)+len(fresh) > 0 {
		if len(stale) > 0 && (len(fresh) == 0 || order(stale[0], fresh[0]) <= 0) {
			i, _ := slices.BinarySearchFunc(list, stale[0], order)
			out, list, stale = append(out, list[:i]...), list[i+1:], stale[1:]
		} else {
			i, _ := slices.BinarySearchFunc(list, fresh[0], order)
			out, list, fresh = append(append(out, list[:i]...), fresh[0]), list[i:], fresh[1:]
		}
	}
	return append(append(out, list...), fresh...)
}

// difference compares two versions of a table's source.
type difference struct {
	*table
	m *machine
	// rows are those of the earlier version that lie ahead, and stale those that no longer hold.
	rows, stale []*row
}

// level takes the two versions of what the loop below a path scans, and returns the part of after to scan again.
func (d *difference) level(before, after value.Value, path []value.Value) value.Value {
	if !isObjectOrNone(before) || !isObjectOrNone(after) {
		d.drop(path)
		return after
	}
	var changed []value.Member
	for c := range value.Changed(before, after) {
		d.m.Tick(1)
		path := append(path, c.Key)
		if len(path) == len(d.Levels) {
			d.drop(path)
		} else {
			c.After = d.element(c.Before, c.After, path)
		}
		if c.After.Defined() {
			changed = append(changed, value.Member{Key: c.Key, Value: c.After})
		}
	}
	return value.SortedObject(changed)
}

// element is level for two versions of an element, within which the next loop takes some steps first.
func (d *difference) element(before, after value.Value, path []value.Value) value.Value {
	steps := d.Levels[len(path)].Path
	// The steps may be tested for their kinds, and OPA's store takes "0" for an index.
	for i := range len(steps) + 1 {
		if before.At(steps[:i]...).Kind() != value.Object || after.At(steps[:i]...).Kind() != value.Object {
			if before.At(steps[:i]...).Identity() != after.At(steps[:i]...).Identity() {
				d.drop(path)
				return after
			}
			return value.Value{}
		}
	}
	return value.Value{}.WithAt(steps, d.level(before.At(steps...), after.At(steps...), path))
}

func isObjectOrNone(v value.Value) bool { return v.Kind() == value.Object || !v.Defined() }

// drop notes that the rows under a path are stale. Paths come in order.
func (d *difference) drop(path []value.Value) {
	order := func(r *row, path []value.Value) int {
		return slices.CompareFunc(r.values[:len(path)], path, d.m.Compare)
	}
	i, _ := slices.BinarySearchFunc(d.rows, path, order)
	for d.rows = d.rows[i:]; len(d.rows) > 0 && order(d.rows[0], path) == 0; d.rows = d.rows[1:] {
		d.stale = append(d.stale, d.rows[0])
	}
}
