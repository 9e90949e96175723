package server

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func (p *process) joinCluster(ctx context.Context) (manager.Manager, error) {
	p.policies.SetCluster(ctx, nil)
	return manager.New(p.rest, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
}
