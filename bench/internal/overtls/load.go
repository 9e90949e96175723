package overtls

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// answerTimeout ends a run whose server has stopped answering.
const answerTimeout = time.Minute

// target is a server that this program started on loopback.
type target struct {
	name       string
	address    string
	ca         []byte
	pid        int
	metricsURL string
	protocol   protocol
	// others are processes whose time counts as the target's.
	others []int
	// sent numbers the requests, so that the target never sees one twice.
	sent atomic.Uint64
}

func (t *target) cpuTime() time.Duration {
	total := peer.CPUTime(t.pid)
	for _, pid := range t.others {
		total += peer.CPUTime(pid)
	}
	return total
}

// client is one connection. It does without net/http's transport, whose goroutines
// would take more of the shared cores than a fast server does.
type client struct {
	conn      net.Conn
	responses *bufio.Reader
	body      bytes.Buffer
}

func (t *target) dial(ctx context.Context) (*client, error) {
	dialer := tls.Dialer{Config: testcluster.Trusting(t.ca, "")}
	dialer.Config.MinVersion = tls.VersionTLS13
	conn, err := dialer.DialContext(ctx, "tcp", t.address)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", t.name, err)
	}
	return &client{conn: conn, responses: bufio.NewReader(conn)}, nil
}

func (c *client) close() { _ = c.conn.Close() }

// roundTrip returns the status and the body of the response, which lasts until the next call.
func (c *client) roundTrip(r *numbered.Text) (int, []byte, error) {
	if err := c.conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return 0, nil, err
	}
	if _, err := c.conn.Write(r.Bytes); err != nil {
		return 0, nil, err
	}
	resp, err := http.ReadResponse(c.responses, nil)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	c.body.Reset()
	_, err = c.body.ReadFrom(resp.Body)
	return resp.StatusCode, c.body.Bytes(), err
}

// exchange is roundTrip for a response that must have the status 200.
func (c *client) exchange(r *numbered.Text) ([]byte, error) {
	status, body, err := c.roundTrip(r)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("status %d: %s", status, body)
	}
	return body, err
}

// ask sends the workload's request with a new number, and fails unless the response has the workload's verdict.
func (t *target) ask(c *client, w workload, r *numbered.Text) ([]byte, error) {
	number := r.Number(t.sent.Add(1))
	status, body, err := c.roundTrip(r)
	if err == nil && !t.protocol.gives(w, number, status, body) {
		err = fmt.Errorf("request %s has the wrong answer, with status %d: %s", number, status, body)
	}
	return body, err
}

// askOnce is ask on a connection of its own.
func (t *target) askOnce(ctx context.Context, w workload, r *numbered.Text) ([]byte, error) {
	c, err := t.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return t.ask(c, w, r)
}

// sample is the outcome of some load. Its latencies are sorted.
type sample struct {
	latencies []time.Duration
	elapsed   time.Duration
}

func (s sample) perSecond() float64 { return float64(len(s.latencies)) / s.elapsed.Seconds() }

func (s sample) percentile(p int) time.Duration { return s.latencies[(len(s.latencies)-1)*p/100] }

func (s sample) plus(other sample) sample {
	return sample{slices.Sorted(slices.Values(slices.Concat(s.latencies, other.latencies))), s.elapsed + other.elapsed}
}

// load has each client send one request after another for the duration. Every answer must be the right one.
func (t *target) load(ctx context.Context, w workload, clients int, duration time.Duration) (sample, error) {
	latencies := make([][]time.Duration, clients)
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i := range clients {
		group.Go(func() (err error) {
			latencies[i], err = t.sendUntil(ctx, w, start.Add(duration))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return sample{}, fmt.Errorf("%s on the %s: %w", t.name, w.name, err)
	}
	return sample{elapsed: time.Since(start)}.plus(sample{latencies: slices.Concat(latencies...)}), nil
}

func (t *target) sendUntil(ctx context.Context, w workload, end time.Time) ([]time.Duration, error) {
	c, err := t.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.close()
	r := t.protocol.request(w)
	var latencies []time.Duration
	for ctx.Err() == nil && (latencies == nil || time.Now().Before(end)) {
		start := time.Now()
		if _, err := t.ask(c, w, r); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(start))
	}
	return latencies, ctx.Err()
}
