package overtls

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/bench/internal/peer"
)

const (
	largeBytes  = 200_000
	longTimeout = 30 * time.Second

	admitPath, mutatePath = "/v1/admit", "/v1/mutate"
)

// workload is one kind of request.
type workload struct {
	name, path string
	allowed    bool
	review     []byte
	// pod is the object in the review, for an API server.
	pod []byte
	// timeout is the webhook's timeoutSeconds.
	timeout time.Duration
}

// numberedPod is the benchmark's Pod, with the places that make each request a different one.
func numberedPod(podJSON []byte) (*corev1.Pod, error) {
	var pod corev1.Pod
	if err := json.Unmarshal(podJSON, &pod); err != nil {
		return nil, fmt.Errorf("read the benchmark's Pod: %w", err)
	}
	pod.Name, pod.UID = "checkout-"+numbered.Serial, "9d2f6c1e-41b7-4c55-8a0e-"+numbered.Serial
	pod.Labels["pod-template-hash"] = numbered.Serial
	pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "RELEASE", Value: numbered.Serial})
	return &pod, nil
}

// workloads varies the benchmark's Pod. The public library denies it as it is, for its
// images. The built-ins allow it, and deny it once it has no limits.
func workloads(podJSON []byte, library bool) ([]workload, error) {
	pod, err := numberedPod(podJSON)
	if err != nil {
		return nil, err
	}
	allowed, denied := pod.DeepCopy(), pod.DeepCopy()
	if library {
		eachContainer(allowed, func(c *corev1.Container) {
			c.Image = "openpolicyagent/" + c.Name + ":1.0@sha256:" + strings.Repeat("5e", 32)
		})
	} else {
		eachContainer(denied, func(c *corev1.Container) { c.Resources.Limits = nil })
	}
	return []workload{
		podWorkload("denied Pod", false, denied), podWorkload("allowed Pod", true, allowed), podWorkload("200 KB Pod", true, enlarge(allowed.DeepCopy())),
	}, nil
}

func podWorkload(name string, allowed bool, pod *corev1.Pod) workload {
	return workload{name: name, path: admitPath, allowed: allowed, review: admissionReview(pod), pod: encode(pod), timeout: longTimeout}
}

func eachContainer(pod *corev1.Pod, change func(*corev1.Container)) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			change(&containers[i])
		}
	}
}

// enlarge grows a Pod in the two ways that real ones grow: half by environment
// variables, which policies walk, and half by an annotation of escaped JSON.
func enlarge(pod *corev1.Pod) *corev1.Pod {
	app := &pod.Spec.Containers[0]
	for i := range 1000 {
		app.Env = append(app.Env, corev1.EnvVar{
			Name: fmt.Sprintf("FEATURE_%04d_ENDPOINT", i), Value: fmt.Sprintf("https://feature-%04d.shop.svc.cluster.local:8443/api/v2/state", i),
		})
	}
	const setting = `{"route":"/checkout","weight":10},`
	pod.Annotations["example.com/routes"] = "[" + strings.Repeat(setting, (largeBytes-len(encode(pod)))/(len(encode(setting))-len(`""`))) + "{}]"
	return pod
}

func admissionReview(pod *corev1.Pod) []byte { return creationReview(pod, "pods") }

func creationReview(object peer.Object, plural string) []byte {
	kind := metav1.GroupVersionKind(object.GetObjectKind().GroupVersionKind())
	resource := metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: plural}
	return encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: numbered.Serial, Operation: admissionv1.Create, Name: object.GetName(), Namespace: object.GetNamespace(), DryRun: new(false),
			Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
			UserInfo: authenticationv1.UserInfo{Username: "deployer", Groups: []string{"system:authenticated"}},
			Object:   runtime.RawExtension{Raw: encode(object)},
			Options:  runtime.RawExtension{Raw: []byte(`{"kind":"CreateOptions","apiVersion":"meta.k8s.io/v1"}`)},
		},
	})
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Kubernetes' types always encode.
	}
	return data
}

// request is a whole HTTP request. Its number is its uid, and is in the Pod's name, uid, a label and an env value.
func (w workload) request() *numbered.Text {
	return post(fmt.Sprintf("%s?timeout=%v", w.path, w.timeout), "", w.review)
}
