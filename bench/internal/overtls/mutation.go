package overtls

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
)

//go:embed mutators.yaml
var mutators string

// Mutation checks that the webhooks turn a Pod into the same one, then times /v1/mutate and prints a table.
func (c Config) Mutation(ctx context.Context, out io.Writer) error {
	pod, err := numberedPod(c.Pod)
	if err != nil {
		return err
	}
	loads := []workload{
		{name: "mutated Pod", path: mutatePath, allowed: true, review: admissionReview(pod), timeout: longTimeout},
		{name: "mutated 200 KB Pod", path: mutatePath, allowed: true, review: admissionReview(enlarge(pod.DeepCopy())), timeout: longTimeout},
	}
	c.Library = nil
	r := &rig{Config: c, operation: "mutation-webhook"}
	defer r.stop()
	targets, err := r.start(ctx)
	if err != nil {
		return err
	}
	if _, err := r.cluster.Apply(ctx, mutators); err != nil {
		return err
	}
	webhooks := targets[:len(targets)-1]
	if err := awaitActive(ctx, webhooks, "mutators", strings.Count(mutators, "\nkind: ")); err != nil {
		return err
	}
	if err := agree(ctx, webhooks, loads, patched); err != nil {
		return err
	}
	return measureAll(ctx, targets, loads, c.Duration, out)
}

// patched returns the object as it would be stored, since many patches lead to the same.
func patched(request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) (object any, err error) {
	patch, err := jsonpatch.DecodePatch(response.Patch)
	if err == nil && len(patch) == 0 {
		err = errors.New("the patch is empty")
	}
	if err != nil {
		return nil, err
	}
	result, err := patch.Apply(request.Object.Raw)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(result, &object)
	return object, err
}
