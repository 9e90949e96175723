package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/policykind"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
)

// Mutators is what the webhook shares with the controllers about the cluster's mutators.
type Mutators interface {
	// Applied reports whether some webhook, Wicket or another, applies them.
	Applied() bool
	// NotConverging has some named in their status.
	NotConverging(*engine.MutationError)
}

// mutate takes Gatekeeper's steps in Gatekeeper's order.
func (h *Webhook) mutate(ctx context.Context, c *call, policies *engine.Policies) (verdict, error) {
	req, counts := c.req, h.Metrics.Mutations
	if req.Operation == "DELETE" || req.Operation == "CONNECT" {
		return allow("Mutating only on create or update"), nil
	}
	if isOwnKind(req.Kind) {
		return allow("Not mutating gatekeeper resources"), nil
	}
	mutation, err := h.runMutators(ctx, c, policies)
	// A Provider that runs out of time is a mutator's failure, and no sign of load.
	failure, failed := errors.AsType[*engine.MutationError](err)
	if !failed && (errors.Is(err, engine.ErrBusy) || errors.Is(err, context.DeadlineExceeded)) {
		return verdict{}, fmt.Errorf("%w: %w", errOverloaded, err)
	}
	if err != nil {
		c.err = err
		if failed && errors.Is(err, engine.ErrNotConverging) {
			counts.Unsettled.Observe(float64(failure.Iterations))
			if h.Mutators != nil {
				h.Mutators.NotConverging(failure)
			}
		}
		return h.unmutated(c, verdict{code: http.StatusInternalServerError, message: telemetry.Shorten(err.Error(), maxLineBytes)}), nil
	}
	if mutation.Excluded {
		counts.Skipped.Observe(time.Since(c.start))
		return allow("Namespace is set to be ignored by Gatekeeper config"), nil
	}
	counts.Succeeded.Observe(time.Since(c.start))
	if mutation.Patch == nil {
		return allow("Resource was not mutated"), nil
	}
	counts.Settled.Observe(float64(mutation.Iterations))
	if h.Options.Mutation.Log {
		c.mutation = mutation
	}
	return verdict{allowed: true, code: http.StatusOK, patch: mutation.Patch}, nil
}

func (h *Webhook) runMutators(ctx context.Context, c *call, policies *engine.Policies) (*engine.Mutation, error) {
	if err := h.findNamespace(ctx, c, policies, options.OperationMutationWebhook); err != nil {
		return nil, err
	}
	return h.Engine.Mutate(ctx, c.req, engine.MutateOptions{Namespace: c.namespace, Received: c.start, Annotate: h.Options.Mutation.Annotate})
}

func isOwnKind(kind schema.GroupVersionKind) bool {
	return strings.HasSuffix(kind.Group, ".gatekeeper.sh") || policykind.Of(kind.ToAPIVersionAndKind()) != policykind.None
}

// unmutated counts a request whose mutation is not known. If a mutator could have changed it, it is
// refused: admitted as it is, it would be stored without what it needs, or denied for lacking it.
func (h *Webhook) unmutated(c *call, refusal verdict) verdict {
	h.Metrics.Mutations.Failed.Observe(time.Since(c.start))
	if h.mayMutate(c.req) && h.Engine.Private(private.Key{}).Enforces(c.req, h.unreviewed(c)) {
		return refusal
	}
	return warnInstead(refusal)
}

// mayMutate needs only what peek reads. A request without a Kind stands for any.
func (h *Webhook) mayMutate(req *engine.Request) bool {
	policies := h.Engine.Policies()
	switch {
	case policies == nil:
		return true
	case h.isSelf(req), req.Operation == "DELETE", req.Operation == "CONNECT", isOwnKind(req.Kind):
		return false
	case req.Namespace != "" && policies.Excludes(options.OperationMutationWebhook, req.Namespace):
		return false
	}
	return slices.ContainsFunc(policies.MutatedKinds(), func(kind schema.GroupKind) bool {
		return req.Kind.Kind == "" || (kind.Group == "*" || kind.Group == req.Kind.Group) && (kind.Kind == "*" || kind.Kind == req.Kind.Kind)
	})
}

// idleMutator returns a warning for the author of a mutator that nothing will apply.
func (h *Webhook) idleMutator(ref engine.Ref) []string {
	if h.Mutators == nil || !policykind.Of(ref.APIVersion, ref.Kind).IsMutator() || h.Mutators.Applied() {
		return nil
	}
	return []string{"nothing applies this mutator: set the chart's mutation.enabled, or give wicket serve --operation=" + options.OperationMutationWebhook}
}

// writeMutation logs Gatekeeper's lines, but never the object, which may be a Secret.
func (r *reporter) writeMutation(ctx context.Context, done finished) {
	req, mutation := done.req, done.mutation
	if done.err != nil {
		if r.faultLogs.Allow() {
			r.mutationLog.LogAttrs(ctx, slog.LevelError, "failed to mutate object", append(requestAttrs(req), slog.Any("error", done.err))...)
		}
		return
	}
	meta, _ := mutation.Object.Metadata() // Metadata that the API server will refuse is logged as empty.
	resource := telemetry.Reviewed(req)
	resource.Name = cmp.Or(resource.Name, meta.GenerateName)
	attrs := append(resource.Attrs(),
		slog.Bool("semantic", true), slog.String("event_type", "mutation_applied"), slog.String("Mutation Id", mutation.ID),
		slog.String("resource_source_type", "Original"), slog.Any("resource_labels", meta.Labels))
	for i, mutators := range mutation.Log() {
		attrs = append(attrs, slog.String(fmt.Sprint("iteration_", i), mutators))
	}
	r.mutationLog.LogAttrs(ctx, slog.LevelInfo, "Mutation applied", attrs...)
}
