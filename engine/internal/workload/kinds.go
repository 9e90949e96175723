package workload

import (
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// generator gives the drafts that a source implies.
type generator func(*source) iter.Seq[*draft]

type kind struct {
	group, name string
	generate    generator
}

// kinds lists what implies Pods. A new kind needs a generator and a line here.
var kinds = [...]kind{
	{"", "ReplicationController", replicated},
	{"apps", "ReplicaSet", replicated},
	{"apps", "Deployment", deployment},
	{"apps", "StatefulSet", statefulSet},
	{"apps", "DaemonSet", daemonSet},
	{"batch", "Job", job},
	{"batch", "CronJob", cronJob},
	{"akri.sh", "Configuration", akriBroker},
	{"litmuschaos.io", "ChaosEngine", chaosEngine},
	{argoGroup, "Workflow", argoWorkflow},
	{argoGroup, "WorkflowTemplate", argoWorkflow},
	{argoGroup, "ClusterWorkflowTemplate", argoWorkflow},
	{argoGroup, "CronWorkflow", argoWorkflow},
}

func generatorFor(obj value.Value) generator {
	name := obj.Field("kind").Str()
	for _, k := range &kinds {
		if k.name == name && k.group == groupOf(obj) {
			return k.generate
		}
	}
	return nil
}

func groupOf(obj value.Value) string {
	if group, _, found := strings.Cut(obj.Field("apiVersion").Str(), "/"); found {
		return group
	}
	return ""
}

// Kinds returns the kinds that imply something.
func Kinds() []schema.GroupKind {
	var out []schema.GroupKind
	for _, k := range &kinds {
		out = append(out, schema.GroupKind{Group: k.group, Kind: k.name})
	}
	return out
}

// only is the result of a generator that has one draft, or none when d is nil.
func only(d *draft) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		if d != nil {
			yield(d)
		}
	}
}
