package server

import (
	"fmt"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/auditor"
	"github.com/wicket-policy/wicket/server/internal/certs"
	"github.com/wicket-policy/wicket/server/internal/controller"
	"github.com/wicket-policy/wicket/server/internal/options"
)

// joinCluster sets up the controllers and the audit. It starts nothing.
func (p *process) joinCluster() (*controller.Manager, error) {
	config := controller.Config{
		REST: p.rest, Client: p.client, Namespaces: p.namespaces,
		Options: p.opts, Engine: p.engine, Policies: p.policies, Inventory: p.policies.Inventory,
		Metrics: p.metrics.Sync, Generated: p.metrics.Generated, Exporter: p.exporter, Events: p.events, Log: p.log,
	}
	if p.keepsOwnCertificate() {
		config.SetCertificate = p.certs.Set
	}
	mgr, err := controller.NewManager(config)
	if err != nil {
		return nil, err
	}
	if p.opts.Has(options.OperationAudit) && p.opts.Audit.Interval > 0 {
		audit, err := auditor.New(auditor.Config{
			Options: p.opts.Audit, Cluster: p.rest, Namespaces: p.namespaces, Engine: p.engine, Ready: mgr.ReadyToAudit,
			Events: p.events, Exporter: p.exporter, Metrics: p.metrics.Audit, Log: p.slog.With("logger", "audit"),
		})
		if err != nil {
			return nil, fmt.Errorf("set up the audit: %w", err)
		}
		mgr.WhileLeading(audit.Run)
	}
	p.manager.Store(mgr)
	return mgr, nil
}

// keepsOwnCertificate is false if --cert-dir holds someone else's certificate.
// That one is served, so the API server must not be told to trust another.
func (p *process) keepsOwnCertificate() bool {
	if p.opts.Cluster.DisableCertRotation {
		return false
	}
	mounted, err := p.certs.Get()
	return err != nil || certs.Own(mounted.Leaf.Issuer)
}

// clusterMutators gives the webhook the manager, which exists before any request gets past onceSynced.
type clusterMutators struct{ *process }

func (c clusterMutators) Applied() bool { return c.manager.Load().MutatorsApplied() }

func (c clusterMutators) NotConverging(failure *engine.MutationError) {
	c.manager.Load().NotConverging(failure)
}
