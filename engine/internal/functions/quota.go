package functions

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/wicket-policy/wicket/engine/internal/quantity"
	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Kubernetes publishes no library for a Pod's quota keys and scopes, so a test
// compares this file with the API server's quota admission.

func quotaUsage(c *rego.Call, spec value.Value) value.Value {
	return podUsage(spec, func() *corev1.Pod { return sizedPod(c, spec) }).value()
}

// podUsage calls sized for a Pod that is not plain. If that returns nil, so does it.
func podUsage(spec value.Value, sized func() *corev1.Pod) takings {
	requests, plainRequests := plainTotal(spec, "requests")
	limits, plainLimits := plainTotal(spec, "limits")
	if !plainRequests || !plainLimits {
		pod, options := sized(), resourcehelper.PodResourcesOptions{}
		if pod == nil {
			return nil
		}
		requests, limits = takingsOf(resourcehelper.PodRequests(pod, options)), takingsOf(resourcehelper.PodLimits(pod, options))
	}
	usage := append(make(takings, 0, 2+2*len(requests)+len(limits)), taking{corev1.ResourcePods, counted(1)}, taking{"count/pods", counted(1)})
	for _, t := range requests {
		native := compute(t.name) || strings.HasPrefix(string(t.name), corev1.ResourceHugePagesPrefix)
		if native {
			usage = append(usage, t)
		}
		if native || extended(t.name) {
			usage = append(usage, taking{corev1.DefaultResourceRequestsPrefix + t.name, t.amount})
		}
	}
	for _, t := range limits {
		if compute(t.name) {
			usage = append(usage, taking{"limits." + t.name, t.amount})
		}
	}
	return usage
}

// compute reports whether a quota can cap a resource's limits as well as its requests.
func compute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
}

func extended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func quotaMatches(quota, spec value.Value) value.Value {
	return value.NewBool(!scoped(quota) || scopesOf(spec).match(quota))
}

func scoped(quota value.Value) bool {
	return quota.Field("scopes").Len() > 0 || quota.At("scopeSelector", "matchExpressions").Len() > 0
}

// podScopes is all that a quota's scopes ask of a Pod.
type podScopes struct {
	priorityClass                              string
	terminating, bestEffort, crossesNamespaces bool
}

func scopesOf(spec value.Value) podScopes {
	return podScopes{
		priorityClass: spec.Field("priorityClassName").Str(), terminating: terminating(spec), bestEffort: bestEffort(spec),
		crossesNamespaces: crossesNamespaces(spec.At("affinity", "podAffinity")) || crossesNamespaces(spec.At("affinity", "podAntiAffinity")),
	}
}

func (p podScopes) match(quota value.Value) bool {
	for _, scope := range quota.Field("scopes").Elems() {
		if !p.in(scope.Str(), corev1.ScopeSelectorOpExists, nil) {
			return false
		}
	}
	for _, e := range quota.At("scopeSelector", "matchExpressions").Elems() {
		operator := corev1.ScopeSelectorOperator(e.Field("operator").Str())
		if !p.in(e.Field("scopeName").Str(), operator, listOf(e.Field("values"), value.Value.Str)) {
			return false
		}
	}
	return true
}

func (p podScopes) in(scope string, operator corev1.ScopeSelectorOperator, values []string) bool {
	switch corev1.ResourceQuotaScope(scope) {
	case corev1.ResourceQuotaScopeTerminating:
		return p.terminating
	case corev1.ResourceQuotaScopeNotTerminating:
		return !p.terminating
	case corev1.ResourceQuotaScopeBestEffort:
		return p.bestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !p.bestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		return hasPriorityClass(p.priorityClass, operator, values)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return p.crossesNamespaces
	default:
		return false
	}
}

func terminating(spec value.Value) bool {
	return spec.Field("activeDeadlineSeconds").Kind() > value.Null
}

func bestEffort(spec value.Value) bool {
	return !reserves(spec) &&
		!slices.ContainsFunc(spec.Field("containers").Elems(), reserves) &&
		!slices.ContainsFunc(spec.Field("initContainers").Elems(), reserves)
}

// reserves reports whether a container or Pod spec has a request or limit for CPU or memory.
func reserves(holder value.Value) bool {
	for _, side := range []string{"requests", "limits"} {
		for _, name := range []string{"cpu", "memory"} {
			if q, ok := quantity.Read(holder.At("resources", side, name)); ok && q.Sign() > 0 {
				return true
			}
		}
	}
	return false
}

func hasPriorityClass(class string, operator corev1.ScopeSelectorOperator, values []string) bool {
	switch operator {
	case corev1.ScopeSelectorOpExists:
		return class != ""
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	case corev1.ScopeSelectorOpIn:
		return class != "" && slices.Contains(values, class)
	case corev1.ScopeSelectorOpNotIn:
		return class == "" || !slices.Contains(values, class)
	default:
		return false
	}
}

func crossesNamespaces(affinity value.Value) bool {
	crosses := func(term value.Value) bool {
		return len(term.Field("namespaces").Elems()) > 0 || term.Field("namespaceSelector").Kind() == value.Object
	}
	return slices.ContainsFunc(affinity.Field("requiredDuringSchedulingIgnoredDuringExecution").Elems(), crosses) ||
		slices.ContainsFunc(affinity.Field("preferredDuringSchedulingIgnoredDuringExecution").Elems(), func(weighted value.Value) bool {
			return crosses(weighted.Field("podAffinityTerm"))
		})
}
