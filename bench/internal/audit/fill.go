package audit

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// filler is a cluster, and what it has been filled with.
type filler struct {
	peer.Store
	// model is the benchmark Pod as the API server would store it.
	model *corev1.Pod
	pods  int
	// last is the latest Pod.
	last *corev1.Pod
}

// inCluster calls measure with a control plane that has the CRDs of Wicket and of OpenReports, and no workload yet.
func inCluster(ctx context.Context, measure func(context.Context, *filler) error) error {
	reports, err := testcluster.ReportCRDs(ctx)
	if err != nil {
		return err
	}
	cluster, err := peer.StartCluster(ctx, reports)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	model, err := storedPod(ctx, cluster)
	if err != nil {
		return err
	}
	return measure(ctx, &filler{Store: peer.Store{Cluster: cluster}, model: model})
}

func storedPod(ctx context.Context, cluster *testcluster.Cluster) (*corev1.Pod, error) {
	text, err := inprocess.Pod()
	if err != nil {
		return nil, err
	}
	var pod corev1.Pod
	if err := json.Unmarshal(text, &pod); err != nil {
		return nil, err
	}
	return cluster.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

// pod returns a Pod of its own name and image. Every second one has a container without limits.
func (f *filler) pod(i int) *corev1.Pod {
	pod := f.model.DeepCopy()
	pod.Name, pod.Namespace, pod.UID = fmt.Sprintf("checkout-%07d", i), metav1.NamespaceDefault, uuid.NewUUID()
	pod.Spec.Containers[0].Image += fmt.Sprint("-", i%500)
	if i%2 == 1 {
		pod.Spec.Containers[0].Resources.Limits = nil
	}
	return pod
}

// growTo adds Pods with no owner until there are n.
func (f *filler) growTo(ctx context.Context, n int) error {
	for f.pods < n {
		f.addPod(f.pod(f.pods))
	}
	return f.finish(ctx)
}

func (f *filler) addPod(pod *corev1.Pod) {
	f.Add("pods", pod)
	f.pods, f.last = f.pods+1, pod
}

// finish writes all that is queued, and waits until the API server serves it.
func (f *filler) finish(ctx context.Context) error {
	if err := f.Flush(ctx); err != nil {
		return err
	}
	// Resource version 0 asks the API server's cache, which must have caught up before anything is timed.
	return testcluster.Poll(ctx, func() error {
		_, err := f.Cluster.Client.CoreV1().Pods(f.last.Namespace).Get(ctx, f.last.Name, metav1.GetOptions{ResourceVersion: "0"})
		return err
	})
}
