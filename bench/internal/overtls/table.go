package overtls

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// measurement is one row of the table for each workload.
type measurement struct {
	name, format string
	of           func(figure) float64
	moreIsBetter bool
}

func throughput() measurement {
	return measurement{fmt.Sprintf("throughput, %d clients", busyClients), "%.0f/s", func(f figure) float64 { return f.busy.perSecond() }, true}
}

func latency(name string, percentile int) measurement {
	return measurement{name + " latency, 1 client", "%.2f ms", func(f figure) float64 { return f.alone.percentile(percentile).Seconds() * 1e3 }, false}
}

func webhookMeasurements() []measurement {
	return []measurement{
		throughput(),
		{"processor time a request", "%.2f ms", figure.cpuMilliseconds, false},
		latency("median", 50),
		latency("p99", 99),
		{"peak memory", "%.0f MB", func(f figure) float64 { return float64(f.peakMemory) / 1e6 }, false},
		{"the same without the program's file", "%.0f MB", func(f figure) float64 { return float64(f.peakMemory-f.programMemory) / 1e6 }, false},
	}
}

// table has a column for each target, and then one for each rival with how many times better Wicket is.
type table struct {
	targets, rivals int
	rows            [][]string
}

// newTable takes Wicket first, and then its rivals.
func newTable(title string, targets []*target, rivals int) *table {
	header := []string{title}
	for _, t := range targets {
		header = append(header, t.name)
	}
	for _, t := range targets[1 : 1+rivals] {
		header = append(header, "against "+t.name)
	}
	return &table{len(targets), rivals, [][]string{header}}
}

// add leaves out a row that the system has no figure for. Targets after the rivals may lack figures.
func (t *table) add(w workload, figures []figure, measurements ...measurement) {
	for _, m := range measurements {
		ours := m.of(figures[0])
		if ours == 0 {
			continue
		}
		row := make([]string, 1+t.targets)
		row[0] = w.name + ": " + m.name
		for i, f := range figures {
			row[1+i] = fmt.Sprintf(m.format, m.of(f))
		}
		for _, f := range figures[1 : 1+t.rivals] {
			ratio := m.of(f) / ours
			if m.moreIsBetter {
				ratio = 1 / ratio
			}
			row = append(row, fmt.Sprintf("%.3g×", ratio))
		}
		t.rows = append(t.rows, row)
	}
}

func (t *table) print(out io.Writer) error {
	columns := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range t.rows {
		if _, err := fmt.Fprintln(columns, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return columns.Flush()
}
