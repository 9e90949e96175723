package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const clients = 8

var errWrongVerdict = errors.New("wrong verdict")

// probe is a kind of Pod whose verdict is known.
type probe int

const (
	probeGood probe = iota
	probeWithoutLimits
	probeBelowFloor
	probes
)

// send returns nil if the API server gave the right verdict, at the first attempt.
func (p probe) send(ctx context.Context, i *installation) error {
	level, denial := int64(math.MaxInt32), ""
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	var options metav1.CreateOptions
	switch p {
	case probeWithoutLimits:
		limits, denial = nil, "has no memory limit"
	case probeBelowFloor:
		// Only the latest change of policy denies this.
		level, denial = i.floor.Load()-1, "the level is below the floor"
	default:
		options.DryRun = []string{metav1.DryRunAll} // Stored Pods would make etcd and the audit grow.
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "soak-", Labels: map[string]string{"level": fmt.Sprint(level)}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Limits: limits}}}},
	}
	err := i.cluster.Client.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceDefault).Resource("pods").
		VersionedParams(&options, metav1.ParameterCodec).Body(pod).MaxRetries(0).Do(ctx).Error()
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return err
	case (err == nil) != (denial == ""), err != nil && !strings.Contains(err.Error(), denial):
		return fmt.Errorf("%w: wanted the denial %q, and got %v", errWrongVerdict, denial, err) // It may be nil.
	}
	return nil
}

type load struct {
	installation *installation
	pace         *rate.Limiter

	mu          sync.Mutex
	latencies   []time.Duration
	wrong, lost int
}

func newLoad(i *installation, perSecond float64) *load {
	return &load{installation: i, pace: rate.NewLimiter(rate.Limit(perSecond), clients)}
}

func (l *load) send(ctx context.Context, end time.Time) error {
	for p := probeGood; time.Now().Before(end); p = (p + 1) % probes {
		if err := l.pace.Wait(ctx); err != nil {
			return err
		}
		start := time.Now()
		if err := p.send(ctx, l.installation); ctx.Err() == nil {
			l.record(time.Since(start), err)
		}
	}
	return nil
}

func (l *load) record(took time.Duration, err error) {
	const shown = 10
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latencies = append(l.latencies, took)
	switch {
	case err == nil:
		return
	case errors.Is(err, errWrongVerdict):
		l.wrong++
	default:
		l.lost++
	}
	if l.wrong+l.lost <= shown {
		fmt.Println(time.Now().Format(time.TimeOnly), err)
	}
}

func (l *load) report() error {
	n := len(l.latencies)
	if n == 0 {
		return errors.New("no request was answered")
	}
	slices.Sort(l.latencies)
	fmt.Printf("%d requests: %d wrong verdicts, %d lost; through the API server, median %v and p99 %v\n",
		n, l.wrong, l.lost, l.latencies[n/2].Round(100*time.Microsecond), l.latencies[n*99/100].Round(100*time.Microsecond))
	if l.wrong+l.lost > 0 {
		return errors.New("some requests did not get the right verdict")
	}
	return nil
}
