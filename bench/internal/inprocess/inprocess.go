// Package inprocess measures the engine through its public API, from the bytes of
// a request to its findings, and wicket gator test against gator.
package inprocess

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/size"
)

// Config says what to measure.
type Config struct {
	// Wicket and Gator are paths of binaries. Only AgainstGator runs them.
	Wicket, Gator string
	// Pod is the benchmark's Pod, as JSON.
	Pod []byte
	// Library, unless nil, takes the place of the built-in policies.
	Library Library
	// Duration is the time spent on one figure.
	Duration time.Duration
	Size     size.Set
}

// Row is one line of the table.
type Row struct {
	work, against    string
	wicket, baseline time.Duration
	goal             goal
}

// goal bounds a ratio. If faster is zero, the ratio is a slowdown.
type goal struct{ faster, slower float64 }

func (r Row) String() string {
	ratio, target, held := float64(r.baseline)/float64(r.wicket), "", false
	result := fmt.Sprintf("%.1fx faster", ratio)
	switch {
	case r.goal.faster > 0:
		target, held = fmt.Sprintf("%gx", r.goal.faster), ratio >= r.goal.faster
	case r.goal.slower > 0:
		result = fmt.Sprintf("%.2fx the time", 1/ratio)
		target, held = fmt.Sprintf("under %gx", r.goal.slower), 1/ratio < r.goal.slower
	}
	if target != "" && !held {
		target += ", MISSED"
	}
	return strings.Join([]string{r.work, short(r.wicket), r.against, short(r.baseline), result, target}, "\t")
}

// short rounds to three figures.
func short(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Print writes one table, or nothing if there are no rows.
func Print(out io.Writer, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	lines := []string{"Work\tWicket\tAgainst\t\tResult\tTarget"}
	for _, r := range rows {
		lines = append(lines, r.String())
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(table, "Time for one review, with CEL off (%s, %s/%s, %d cores)\n\n%s\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), strings.Join(lines, "\n"))
	return errors.Join(err, table.Flush())
}
