package features

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cucumber/godog"
)

// findingsAre asserts that the table's rows and the findings pair off one to one, in any order.
func (s *scenario) findingsAre(table *godog.Table) error {
	rows, err := parseRows(table)
	if err != nil {
		return err
	}
	if err := s.expectCount(len(rows), "findings"); err != nil {
		return err
	}
	p := pairing{rows: rows, findings: s.last.findings, rowOf: slices.Repeat([]int{-1}, len(rows))}
	for i := range rows {
		if !p.place(i, make([]bool, len(rows))) {
			return s.last.failure("no finding is left for row %d of the table", i+1)
		}
	}
	return nil
}

// pairing is a bipartite matching: a loose row must not take the only finding that fits a strict one.
type pairing struct {
	rows     [][]condition
	findings []finding
	rowOf    []int
}

func (p *pairing) place(row int, tried []bool) bool {
	for i, f := range p.findings {
		if tried[i] || slices.ContainsFunc(p.rows[row], func(holds condition) bool { return !holds(f) }) {
			continue
		}
		tried[i] = true
		if p.rowOf[i] < 0 || p.place(p.rowOf[i], tried) {
			p.rowOf[i] = row
			return true
		}
	}
	return false
}

func parseRows(table *godog.Table) ([][]condition, error) {
	if table == nil || len(table.Rows) < 2 {
		return nil, errors.New("this step takes a table with a heading and a row for each finding")
	}
	rows := make([][]condition, len(table.Rows)-1)
	for i, row := range table.Rows[1:] {
		for j, cell := range row.Cells {
			holds, err := parseCell(table.Rows[0].Cells[j].Value, cell.Value)
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], holds)
		}
	}
	return rows, nil
}

func parseCell(column, want string) (condition, error) {
	switch column {
	case "constraint":
		return from(want), nil
	case "action":
		return func(f finding) bool { return string(f.Action) == want }, nil
	case "object":
		return func(f finding) bool {
			ref := f.object
			return slices.Contains([]string{ref.Name, ref.Kind + "/" + ref.Name, ref.Kind + " " + ref.Name, ref.String()}, want)
		}, nil
	case "field":
		return atField(want), nil
	case "message":
		return func(f finding) bool { return strings.Contains(f.Message, want) }, nil
	case "fix":
		return withFix(want), nil
	}
	return nil, fmt.Errorf("unknown column %q: the columns are constraint, action, object, field, message and fix", column)
}
