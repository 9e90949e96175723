package overtls

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	reviewsPerSecond = 100
	reviewsPerChange = 4
)

// scene is a webhook with the built-ins and some further policies, and the ways in which its inventory changes.
type scene struct {
	policies string
	fill     func(context.Context) error
	reviewed workload
	motions  []motion
	// mark makes a change, and returns a review whose answer has the text once the webhook has seen it.
	mark func(ctx context.Context, n int) (w workload, text string, err error)
}

type motion struct {
	name   string
	change func(ctx context.Context, n int) error
}

// Churn prints all the processor time that the webhook takes for a review, while the cluster is at rest and while it changes.
func (c Config) Churn(ctx context.Context, out io.Writer) error {
	cluster, err := peer.StartCluster(ctx)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	scenes, err := c.churnScenes(cluster)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%d reviews and %d changes a second\tCPU a review at rest\tunder churn\tratio\tallocated at rest\tunder churn\t\n",
		reviewsPerSecond, reviewsPerSecond/reviewsPerChange)
	run := &churnRun{Config: c, cluster: cluster, table: table}
	for _, s := range scenes {
		if err = run.play(ctx, s); err != nil {
			break
		}
	}
	return errors.Join(table.Flush(), err)
}

type churnRun struct {
	Config
	cluster *testcluster.Cluster
	table   io.Writer
	// changes numbers them, so that none is made twice.
	changes int

	wicket *testcluster.Wicket
	target *target
	client *client
	// answer is the first of a scene, without its number.
	answer []byte
}

// cost is that of one review.
type cost struct {
	cpu   time.Duration
	bytes float64
}

func (r *churnRun) play(ctx context.Context, s scene) (err error) {
	args := []string{"--operation=webhook"}
	if s.policies != "" {
		file := filepath.Join(r.cluster.Dir, "churn.yaml")
		args, err = append(args, "--policies="+file), os.WriteFile(file, []byte(s.policies), 0o600)
	}
	if err == nil && s.fill != nil {
		err = s.fill(ctx)
	}
	if err != nil {
		return err
	}
	r.wicket, err = peer.StartWicket(ctx, r.cluster, r.Wicket, peer.Namespace, args...)
	if err != nil {
		return err
	}
	defer r.wicket.Kill()
	r.target, r.answer = wicketTarget(r.wicket), nil
	if r.client, err = r.target.dial(ctx); err != nil {
		return err
	}
	defer r.client.close()
	if err := r.settle(ctx, s); err != nil {
		return err
	}
	// What the start left to do or to collect would make rest look dear.
	if _, err := r.target.load(ctx, s.reviewed, 1, r.Duration/3); err != nil {
		return err
	}
	rest, err := r.measure(ctx, s, nil)
	if err != nil {
		return err
	}
	for _, m := range s.motions {
		moving, err := r.measure(ctx, s, m.change)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(r.table, "%s\t%.2f ms\t%.2f ms\t%.2f×\t%.0f KB\t%.0f KB\t\n", m.name, rest.cpu.Seconds()*1000, moving.cpu.Seconds()*1000,
			float64(moving.cpu)/float64(rest.cpu), rest.bytes/1000, moving.bytes/1000)
	}
	return nil
}

// settle returns once the webhook's answers show that it has seen every change so far.
func (r *churnRun) settle(ctx context.Context, s scene) error {
	r.changes++
	w, text, err := s.mark(ctx, r.changes)
	if err != nil {
		return err
	}
	return r.wicket.WaitFor(ctx, func() error {
		request := w.request()
		request.Number(r.target.sent.Add(1))
		body, err := r.client.exchange(request)
		if err == nil && !bytes.Contains(body, []byte(text)) {
			err = fmt.Errorf("the answer lacks %q: %s", text, body)
		}
		return err
	})
}

// measure paces the changes by the reviews, so that a slow machine keeps their proportion. change may be nil.
func (r *churnRun) measure(ctx context.Context, s scene, change func(context.Context, int) error) (cost, error) {
	allocated, err := r.allocated(ctx)
	if err != nil {
		return cost{}, err
	}
	reviews, used := max(int(2*r.Duration.Seconds()*reviewsPerSecond), 1), peer.CPUTime(r.wicket.PID())
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(reviewsPerChange)
	request, pace := s.reviewed.request(), time.NewTicker(time.Second/reviewsPerSecond)
	defer pace.Stop()
	for i := 0; i < reviews && err == nil && running.Err() == nil; i++ {
		if <-pace.C; change != nil && i%reviewsPerChange == 0 {
			r.changes++
			n := r.changes
			group.Go(func() error { return change(running, n) })
		}
		err = r.review(request)
	}
	if err = errors.Join(err, group.Wait()); err != nil {
		return cost{}, err
	}
	// The changes that the webhook has yet to see are part of their cost.
	if change != nil {
		if err := r.settle(ctx, s); err != nil {
			return cost{}, err
		}
	}
	used = peer.CPUTime(r.wicket.PID()) - used
	after, err := r.allocated(ctx)
	return cost{used / time.Duration(reviews), (after - allocated) / float64(reviews)}, err
}

// review sends an object that the webhook has not seen, and wants the same answer as for all the others.
func (r *churnRun) review(request *numbered.Text) error {
	number := request.Number(r.target.sent.Add(1))
	body, err := r.client.exchange(request)
	if err != nil {
		return err
	}
	answer := bytes.ReplaceAll(body, number, []byte(numbered.Serial))
	if r.answer == nil {
		r.answer = answer
	}
	if !bytes.Equal(answer, r.answer) || !bytes.Contains(body, number) {
		return fmt.Errorf("request %s was answered with %s, and the first with %s", number, body, r.answer)
	}
	return nil
}

func (r *churnRun) allocated(ctx context.Context) (float64, error) {
	return peer.ReadMetric(ctx, r.wicket.MetricsURL, "go_memstats_alloc_bytes_total")
}
