package functions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

func TestAChangeExpandsNoDearWorkloadAgain(t *testing.T) {
	for name, c := range map[string]struct{ workloads, replicas, containers, kept int }{
		"a few":          {workloads: 15, replicas: 2, containers: 2},
		"many":           {workloads: 40, replicas: 2, containers: 1, kept: 40},
		"scaled to zero": {workloads: 40, containers: 1, kept: 40},
		"a few large":    {workloads: 2, replicas: 1, containers: 1000, kept: 2},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) value.Value { return need.Value(value.ParseJSON(text))(t) }
			objects := parse(`{"v1": {"ResourceQuota": {"q": {"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"requests.cpu": "9k"}}}}}}`)
			containers := strings.Repeat(`,{"name": "c", "resources": {"requests": {"cpu": "1"}}}`, c.containers)[1:]
			for i := range c.workloads {
				objects = objects.WithAt([]string{"apps/v1", "Deployment", fmt.Sprint("d", i)}, parse(fmt.Sprintf(
					`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d%d"}, "spec": {"replicas": %d, "template": {"spec": {"containers": [%s]}}}}`,
					i, c.replicas, containers)))
			}
			after := objects.WithAt([]string{"v1", "ConfigMap", "m"}, parse(`{"apiVersion": "v1", "kind": "ConfigMap"}`))
			first := declaration{}.updated(value.Value{}, objects)
			next, fresh := first.updated(objects, after), declaration{}.updated(value.Value{}, after)
			if len(first.holders) != c.kept || len(next.holders) != c.kept {
				t.Errorf("kept %d holders and then %d, want %d", len(first.holders), len(next.holders), c.kept)
			}
			if !value.Equal(next.ledgers, fresh.ledgers) {
				t.Errorf("got %v, want %v", next.ledgers, fresh.ledgers)
			}
		})
	}
}
