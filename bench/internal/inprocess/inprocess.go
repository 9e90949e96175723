// Package inprocess measures the engine through its public API, from the bytes of
// a request to its findings, and wicket gator test against gator.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

// Config says what to measure.
type Config struct {
	// Wicket and Gator are paths of binaries. Gator may be empty.
	Wicket, Gator string
	// Pod is the benchmark's Pod, as JSON.
	Pod []byte
	// Library, unless nil, takes the place of the built-in policies.
	Library Library
	// Duration is the time spent on one figure.
	Duration time.Duration
	// Only picks the parts to run by name.
	Only *regexp.Regexp
}

// row is one line of the table.
type row struct {
	work, against    string
	wicket, baseline time.Duration
	goal             goal
}

// goal bounds a ratio. If faster is zero, the ratio is a slowdown.
type goal struct{ faster, slower float64 }

func (r row) String() string {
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

// Run measures the chosen parts and prints a table.
func Run(ctx context.Context, config Config, out io.Writer) error {
	if config.Gator != "" && config.Library == nil {
		return errors.New("a comparison with gator needs the library, since the built-ins do not run there")
	}
	registerFunctions()
	parts := []struct {
		name    string
		measure func(context.Context) ([]row, error)
	}{
		{"rego", config.againstStock}, {"templates", config.eachTemplate}, {"unmatched", config.unmatched},
		{"scale", config.scale}, {"gator", config.againstGator},
	}
	lines := []string{"Work\tWicket\tAgainst\t\tResult\tTarget"}
	for _, part := range parts {
		if !config.Only.MatchString(part.name) {
			continue
		}
		rows, err := part.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		for _, r := range rows {
			lines = append(lines, r.String())
		}
	}
	if len(lines) == 1 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(table, "Time for one review, with CEL off (%s, %s/%s, %d cores)\n\n%s\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), strings.Join(lines, "\n"))
	return errors.Join(err, table.Flush())
}
