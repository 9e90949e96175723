package workload

import (
	"iter"

	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// replicated is a ReplicaSet or a ReplicationController.
func replicated(s *source) iter.Seq[*draft] { return only(replica(s)) }

func deployment(s *source) iter.Seq[*draft] {
	d := replica(s)
	if d != nil {
		d.controlledBy("apps/v1", "ReplicaSet")
	}
	return only(d)
}

// replica returns the Pod of a kind with spec.template and spec.replicas.
func replica(s *source) *draft {
	d := s.templatePod(fieldpath.New("spec", "template"))
	if d != nil {
		d.replicasField = fieldpath.New("spec", "replicas")
		d.replicas = count(lookup(s.object, d.replicasField))
	}
	return d
}
