package workload

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// daemonSet implies its Pod on any Node, so without the affinity that pins it to one.
func daemonSet(s *source) iter.Seq[*draft] {
	d := s.templatePod(fieldpath.New("spec", "template"))
	if d == nil || !isListOrUnset(d.object.At("spec", "tolerations")) {
		return only(d)
	}
	tolerations := slices.Clone(d.object.At("spec", "tolerations").Elems())
	add := func(key string, effect corev1.TaintEffect) {
		added, found := toleration(key, effect), false
		for i, t := range tolerations {
			if t.Field("key").Str() == key && t.Field("effect").Str() == string(effect) &&
				t.Field("operator").Str() == "Exists" && t.Field("value").Str() == "" {
				tolerations[i], found = added, true // This drops the user's tolerationSeconds.
			}
		}
		if !found {
			tolerations = append(tolerations, added)
			d.addedTolerations++
			d.origins = append(d.origins, Origin{What: whatToleration, Name: key, Source: "the DaemonSet controller"})
		}
	}
	add(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute)
	add(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
	add(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule)
	add(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule)
	add(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule)
	add(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule)
	if d.object.At("spec", "hostNetwork").IsTrue() {
		add(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule)
	}
	d.set(value.NewArray(tolerations...), "spec", "tolerations")
	return only(d)
}
