package server

import "sigs.k8s.io/controller-runtime/pkg/manager"

func (p *process) addAudit(manager.Manager) error {
	p.slog.Warn("this build does not audit")
	return nil
}
