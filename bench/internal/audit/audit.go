// Package audit measures the time and memory of both audits as a cluster grows, and compares
// `wicket audit` with Gatekeeper's audit.
package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wicket-policy/wicket/engine"
)

// timeLimit ends a run in which something never finishes.
const timeLimit = 45 * time.Minute

// Config says what to measure.
type Config struct {
	// Wicket and Gatekeeper are binaries. Without the second there is no comparison.
	Wicket, Gatekeeper string
	// Library, unless it is nil, has policies that are measured besides the built-ins.
	Library []*engine.Object
	// Pods has the cluster sizes to measure, with commas between. ComparePods is that of the comparison.
	Pods        string
	ComparePods int
	// Command has `wicket audit` measured too, and its total compared with the server's.
	Command bool
	Out     io.Writer
}

// Run prints the figures.
func Run(ctx context.Context, c Config) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var sizes []int
	for _, text := range strings.FieldsFunc(c.Pods, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(text)
		if err != nil || size <= 0 {
			return fmt.Errorf("-pods: %q is not a number of Pods", text)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	if c.Gatekeeper != "" && c.Library == nil {
		return errors.New("the comparison with Gatekeeper needs LIBRARY too")
	}
	if len(sizes) > 0 {
		if err := c.measureGrowth(ctx, sizes); err != nil {
			return err
		}
	}
	if c.Gatekeeper == "" {
		return nil
	}
	return c.compare(ctx)
}
