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

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/engine"
)

const (
	// timeLimit ends a run in which something never finishes.
	timeLimit = 45 * time.Minute
	// FullRest outlasts the pauses in the work of a server.
	FullRest = 2 * time.Second
)

// Config says what to measure.
type Config struct {
	// Wicket and Gatekeeper are binaries. Without the second there is no comparison.
	Wicket, Gatekeeper string
	// Library, unless it is nil, has policies that are measured besides the built-ins.
	Library []*engine.Object
	// Pods has the cluster sizes to measure. ComparePods is that of the comparison.
	Pods        Sizes
	ComparePods int
	// Command has `wicket audit` measured too, and its total compared with the server's.
	Command bool
	// Rest is how long a server must be idle for its work to count as done.
	Rest time.Duration
	Out  io.Writer
}

// Sizes are numbers of Pods, in rising order. As a flag they have commas between.
type Sizes []int

func (s *Sizes) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(*s)), "[]"), " ", ",")
}

// Set replaces the sizes.
func (s *Sizes) Set(list string) error {
	*s = nil
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(text)
		if err != nil || size <= 0 {
			return fmt.Errorf("%q is not a number of Pods", text)
		}
		*s = append(*s, size)
	}
	slices.Sort(*s)
	return nil
}

// Run prints the figures.
func Run(ctx context.Context, c Config) error {
	if err := c.check(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if len(c.Pods) > 0 {
		if err := inCluster(ctx, c.measureGrowth); err != nil {
			return err
		}
	}
	if c.Gatekeeper == "" {
		return nil
	}
	return inCluster(ctx, c.compare)
}

func (c Config) check() error {
	switch {
	case c.Gatekeeper == "" && len(c.Pods) == 0:
		return errors.New("there is nothing to measure without PODS or GATEKEEPER")
	case c.Gatekeeper == "":
		return nil
	case c.Library == nil:
		return errors.New("the comparison with Gatekeeper needs LIBRARY too")
	case c.ComparePods <= 0:
		return fmt.Errorf("COMPARE_PODS: %d is not a number of Pods", c.ComparePods)
	}
	return peer.FindServer("GATEKEEPER", c.Gatekeeper)
}
