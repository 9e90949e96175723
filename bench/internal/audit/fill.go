package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// filler writes objects straight to the cluster's etcd, which takes seconds where the API takes many minutes.
type filler struct {
	cluster *testcluster.Cluster
	// model is the benchmark Pod as the API server would store it.
	model *corev1.Pod
	pods  int
	// queued has what is yet to be written, and last is the latest Pod.
	queued []stored
	last   *corev1.Pod
}

// object is one of Kubernetes' own kinds.
type object interface {
	runtime.Object
	metav1.Object
}

// stored is an object with its key in etcd.
type stored struct {
	key    string
	object object
}

func newFiller(ctx context.Context, cluster *testcluster.Cluster) (*filler, error) {
	f := &filler{cluster: cluster, model: &corev1.Pod{}}
	text, err := inprocess.Pod()
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, f.model); err != nil {
		return nil, err
	}
	f.model, err = cluster.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, f.model, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return nil, err
	}
	return f, nil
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
	for ; f.pods < n; f.pods++ {
		f.add("pods", f.pod(f.pods))
	}
	return f.finish(ctx)
}

// add queues an object. folder is where etcd has its kind.
func (f *filler) add(folder string, o object) {
	f.queued = append(f.queued, stored{path.Join("/registry", folder, o.GetNamespace(), o.GetName()), o})
	if pod, ok := o.(*corev1.Pod); ok {
		f.last = pod
	}
}

// flush writes until fewer than least objects are queued.
func (f *filler) flush(ctx context.Context, least int) error {
	serializer := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	for len(f.queued) >= least {
		var puts []map[string]map[string][]byte
		for _, s := range f.queued[:min(len(f.queued), peer.BatchSize)] {
			kinds, _, err := scheme.Scheme.ObjectKinds(s.object)
			if err != nil {
				return err
			}
			s.object.GetObjectKind().SetGroupVersionKind(kinds[0])
			value, err := runtime.Encode(serializer, s.object)
			if err != nil {
				return err
			}
			puts = append(puts, map[string]map[string][]byte{"request_put": {"key": []byte(s.key), "value": value}})
		}
		if err := peer.Transact(ctx, f.cluster, map[string]any{"success": puts}); err != nil {
			return err
		}
		f.queued = f.queued[len(puts):]
	}
	return nil
}

// finish writes all that is queued, and waits until the API server serves it.
func (f *filler) finish(ctx context.Context) error {
	if err := f.flush(ctx, 1); err != nil {
		return err
	}
	// Resource version 0 asks the API server's cache, which must have caught up before anything is timed.
	return testcluster.Poll(ctx, func() error {
		_, err := f.cluster.Client.CoreV1().Pods(f.last.Namespace).Get(ctx, f.last.Name, metav1.GetOptions{ResourceVersion: "0"})
		return err
	})
}
