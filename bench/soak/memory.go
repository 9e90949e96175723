package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// allowedGrowth leaves room for the collector's rhythm, and for bounded caches that are still filling.
const allowedGrowth = 1.15

// memory follows the resident memory of one replica, in bytes.
type memory struct {
	of      *testcluster.Wicket
	samples []float64
}

func (m *memory) sample(ctx context.Context, _ int) error {
	bytes, err := peer.ReadMetric(ctx, m.of.MetricsURL, "process_resident_memory_bytes")
	if err != nil {
		return err
	}
	m.samples = append(m.samples, bytes)
	return nil
}

// report compares the last quarter of the run with the second, since the first is the warm-up.
func (m *memory) report() error {
	var peaks [4]float64
	n := len(m.samples)
	if n < len(peaks) {
		return errors.New("there are too few samples of memory")
	}
	for i := range peaks {
		peaks[i] = slices.Max(m.samples[i*n/4:(i+1)*n/4]) / 1e6
	}
	fmt.Printf("Peak memory of the replica that stayed, by quarter of the run: %.0f MB\n", peaks)
	if peaks[3] > peaks[1]*allowedGrowth {
		return errors.New("memory is not flat")
	}
	return nil
}
