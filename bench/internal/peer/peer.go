// Package peer sets up a control plane on which Wicket and Gatekeeper can be compared.
package peer

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/test/fixture"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// Namespace is where the webhooks are at home.
const Namespace = "gatekeeper-system"

// StartCluster returns a control plane with what either needs to start, and with the CRDs in any further folders.
func StartCluster(ctx context.Context, crds ...string) (*testcluster.Cluster, error) {
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return nil, err
	}
	if err := prepare(ctx, cluster, crds); err != nil {
		cluster.Stop()
		return nil, err
	}
	return cluster, nil
}

func prepare(ctx context.Context, cluster *testcluster.Cluster, crds []string) error {
	root, err := testcluster.Root()
	if err != nil {
		return err
	}
	for _, folder := range append(crds, filepath.Join(root, "crds")) {
		if _, err := cluster.Kubectl(ctx, "create", "-f", folder); err != nil {
			return err
		}
	}
	if _, err := cluster.Apply(ctx, clusterSetup()); err != nil {
		return err
	}
	_, err = cluster.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all", "--timeout=3m")
	return err
}

// clusterSetup has the Namespace of both webhooks, and the kinds in which Gatekeeper reports to itself.
func clusterSetup() string {
	all := "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + Namespace + "}\n"
	for _, of := range []string{"Config", "Constraint", "ConstraintTemplate", "ExpansionTemplate", "Mutator", "Provider"} {
		all += fixture.CRD("status.gatekeeper.sh/v1beta1", of+"PodStatus")
	}
	return all + fixture.CRD("status.gatekeeper.sh/v1alpha1", "ConnectionPodStatus") + fixture.CRD("connection.gatekeeper.sh/v1alpha1", "Connection")
}

// ApplyLibrary applies the constraints once their templates have become kinds.
func ApplyLibrary(ctx context.Context, cluster *testcluster.Cluster, library []*engine.Object) error {
	for _, objects := range SplitLibrary(library) {
		if len(objects) == 0 {
			continue
		}
		list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
		if err != nil {
			return err
		}
		if err := cluster.ApplyPatiently(ctx, string(list), "--server-side"); err != nil {
			return fmt.Errorf("apply the library: %w", err)
		}
	}
	return nil
}

// SplitLibrary returns the templates, and then the constraints.
func SplitLibrary(library []*engine.Object) (parts [2][]*engine.Object) {
	for _, object := range library {
		if object.Ref().Kind == "ConstraintTemplate" {
			parts[0] = append(parts[0], object)
		} else {
			parts[1] = append(parts[1], object)
		}
	}
	return parts
}
