package overtls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
)

// agree sends all the webhooks the same request of each workload. It fails unless each gives
// the workload's verdict, and read makes the same of their responses.
func agree[T any](ctx context.Context, webhooks []*target, loads []workload, read func(*admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse) (T, error)) error {
	for _, w := range loads {
		results := make([]T, len(webhooks))
		for i, t := range webhooks {
			review, err := t.review(ctx, w)
			if err == nil {
				results[i], err = read(review.Request, review.Response)
			}
			if err != nil {
				return fmt.Errorf("%s on the %s: %w", t.name, w.name, err)
			}
			if diff := cmp.Diff(results[0], results[i]); diff != "" {
				return fmt.Errorf("the answers on the %s differ (-%s +%s):\n%s", w.name, webhooks[0].name, t.name, diff)
			}
		}
	}
	return nil
}

// review returns the target's next request of a workload, with its response.
func (t *target) review(ctx context.Context, w workload) (review admissionv1.AdmissionReview, err error) {
	request := w.request()
	body, err := t.askOnce(ctx, w, request)
	if err == nil {
		err = errors.Join(json.Unmarshal(request.Bytes[len(request.Bytes)-len(w.review):], &review), json.Unmarshal(body, &review))
	}
	if err == nil && (review.Request == nil || review.Response == nil || review.Response.Allowed != w.allowed) {
		err = fmt.Errorf("the response is no AdmissionReview with the right verdict: %s", body)
	}
	return review, err
}

// answer is what the API server would make of a response.
type answer struct {
	Code              int32
	Denials, Warnings []string
}

func readAnswer(_ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) (answer, error) {
	if response.Result == nil {
		return answer{}, errors.New("the response has no status")
	}
	// Gatekeeper leaves the order of equal messages from different constraints to chance.
	return answer{
		Code:    response.Result.Code,
		Denials: slices.Sorted(strings.SplitSeq(response.Result.Message, "\n")), Warnings: slices.Sorted(slices.Values(response.Warnings)),
	}, nil
}
