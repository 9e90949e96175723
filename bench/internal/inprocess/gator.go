package inprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
)

const gatorPods = 1000

// AgainstGator times both programs from start to exit, with their default flags.
func (c Config) AgainstGator(ctx context.Context) (rows []Row, err error) {
	dir, err := os.MkdirTemp("", "wicket-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := c.writeGatorInput(dir); err != nil {
		return nil, err
	}
	r := Row{work: "gator test on 1,000 Pods, whole run, CEL on", against: "gator", goal: goal{faster: 80}}
	var want []string
	if want, r.baseline, err = runGator(ctx, c.Gator, "test", "--filename", dir); err != nil {
		return nil, err
	}
	var times []time.Duration
	for range rounds {
		got, spent, err := runGator(ctx, c.Wicket, "gator", "test", "--filename", dir)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(got, want) {
			return nil, fmt.Errorf("the answers differ (-Wicket +gator):\n%.4000s", cmp.Diff(got, want))
		}
		times = append(times, spent)
	}
	slices.Sort(times)
	r.wicket = times[rounds/2]
	return []Row{r}, nil
}

func (c Config) writeGatorInput(dir string) error {
	var policies, pods bytes.Buffer
	for _, policy := range c.Library.Policies() {
		text, err := yaml.Marshal(policy)
		if err != nil {
			return err
		}
		fmt.Fprintf(&policies, "---\n%s", text)
	}
	pod, err := c.pod()
	if err != nil {
		return err
	}
	text, err := pod.MarshalJSON()
	for i := 0; i < gatorPods && err == nil; i++ {
		var document []byte
		document, err = yaml.JSONToYAML(bytes.ReplaceAll(text, []byte(numbered.Serial), fmt.Appendf(nil, "n%d", i)))
		fmt.Fprintf(&pods, "---\n%s", document)
	}
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "policies.yaml"), policies.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "pods.yaml"), pods.Bytes(), 0o600))
}

// runGator returns the sorted lines of a run that finds violations.
func runGator(ctx context.Context, binary string, args ...string) ([]string, time.Duration, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Stderr = &stderr
	start := time.Now()
	out, err := cmd.Output()
	spent := time.Since(start)
	if cmd.ProcessState.ExitCode() != 1 || len(out) == 0 {
		return nil, 0, errors.Join(fmt.Errorf("%s reported no violations: %s", binary, stderr.Bytes()), err)
	}
	return slices.Sorted(strings.Lines(string(out))), spent, nil
}
