package overtls

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/wicket-policy/wicket/test/testcluster"
)

//go:embed breaches.yaml
var breachesYAML string

// timedBreach is the one of the denied Pod.
const timedBreach = "privilege escalation"

// celWorkloads are Pods for the library's CEL policies, which allow the benchmark's Pod as it is.
type celWorkloads struct {
	allowed, denied, large workload
	breaches               []workload
}

func newCELWorkloads(podJSON []byte) (*celWorkloads, error) {
	pod, err := numberedPod(podJSON)
	if err != nil {
		return nil, err
	}
	var patches map[string]json.RawMessage
	if err := yaml.Unmarshal([]byte(breachesYAML), &patches); err != nil {
		return nil, err
	}
	loads := &celWorkloads{allowed: podWorkload("allowed Pod", true, pod), large: podWorkload("200 KB Pod", true, enlarge(pod.DeepCopy()))}
	for _, name := range slices.Sorted(maps.Keys(patches)) {
		var breaching corev1.Pod
		patched, err := strategicpatch.StrategicMergePatch(loads.allowed.pod, patches[name], pod)
		if err == nil {
			err = yaml.UnmarshalStrict(patched, &breaching)
		}
		if err != nil {
			return nil, fmt.Errorf("the Pod with %s: %w", name, err)
		}
		loads.breaches = append(loads.breaches, podWorkload("Pod with "+name, false, &breaching))
		if name == timedBreach {
			loads.denied = podWorkload("denied Pod", false, &breaching)
		}
	}
	return loads, nil
}

// awaitAgreement waits until all targets allow the allowed Pod, and deny each breach for the same constraints.
// It returns how many constraints were seen to deny.
func (loads *celWorkloads) awaitAgreement(ctx context.Context, targets []*target) (denying int, err error) {
	err = testcluster.Poll(ctx, func() error {
		seen := map[string]bool{}
		for _, w := range append([]workload{loads.allowed}, loads.breaches...) {
			violated, err := compareViolations(ctx, targets, w)
			if err != nil {
				return err
			}
			for _, name := range violated {
				seen[name] = true
			}
		}
		denying = len(seen)
		return nil
	})
	return denying, err
}

// compareViolations returns the constraints that the first target names.
func compareViolations(ctx context.Context, targets []*target, w workload) (want []string, err error) {
	for i, t := range targets {
		got, err := t.violations(ctx, w)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s on the %s: %w", t.name, w.name, err)
		case i == 0:
			want = got
		case !sameViolations(t.protocol, got, want):
			return nil, fmt.Errorf("on the %s, %s names %v and %s names %v", w.name, targets[0].name, want, t.name, got)
		}
	}
	return want, nil
}

func sameViolations(p protocol, got, want []string) bool {
	if create, ok := p.(createProtocol); ok && create.native && len(got) == 1 {
		return slices.Contains(want, got[0])
	}
	return slices.Equal(got, want)
}

// violations fails unless the target gives the workload's verdict.
func (t *target) violations(ctx context.Context, w workload) ([]string, error) {
	body, err := t.askOnce(ctx, w, t.protocol.request(w))
	if err != nil {
		return nil, err
	}
	names := violated(t.protocol, body)
	if w.allowed != (len(names) == 0) {
		return nil, fmt.Errorf("the constraints %v do not fit the verdict: %.2000s", names, body)
	}
	return names, nil
}

// violated returns the sorted names of the constraints in a response.
func violated(p protocol, body []byte) (names []string) {
	for _, match := range p.violation().FindAllSubmatch(body, -1) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
