package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/server/internal/certs"
	"github.com/wicket-policy/wicket/server/internal/controller"
	"github.com/wicket-policy/wicket/server/internal/export"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/policyset"
	"github.com/wicket-policy/wicket/server/internal/preview"
	"github.com/wicket-policy/wicket/server/internal/reserve"
	"github.com/wicket-policy/wicket/server/internal/telemetry/events"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
	"github.com/wicket-policy/wicket/server/internal/webhook"
)

const (
	pageSize = 500
	// patience is short, since readiness waits for a kind that cannot be listed until it has run out a few times.
	patience = 3 * time.Second
)

// process holds the parts that the webhook, the controllers and the audit share.
type process struct {
	opts *options.Options
	// Both write to the same log. Kubernetes' libraries want the second.
	slog *slog.Logger
	log  logr.Logger

	engine   *engine.Engine
	policies *policyset.Set
	certs    *certs.Store
	registry *prometheus.Registry
	metrics  *metrics.Metrics
	events   *events.Sink
	exporter *export.Exporter
	webhook  *webhook.Webhook
	draining atomic.Bool

	// These are nil without a cluster.
	rest       *rest.Config
	client     *kube.Client
	namespaces *kube.Namespaces
	// manager is also nil until the API server has answered.
	manager atomic.Pointer[controller.Manager]
}

func newProcess(opts *options.Options, log *slog.Logger) (*process, error) {
	p := &process{opts: opts, slog: log, log: logr.FromSlogHandler(log.Handler()), registry: prometheus.NewRegistry()}
	var err error
	if p.rest, err = findCluster(opts.Cluster, log); err != nil {
		return nil, err
	}
	if p.rest == nil && !opts.Serves() {
		return nil, errors.New("without a cluster only --operation=webhook and mutation-webhook have work to do: add one, or give --kubeconfig")
	}
	if p.rest == nil && (opts.Generation.Enabled || opts.Export.Audit) {
		log.Warn("without a cluster no ValidatingAdmissionPolicy is generated, and there is no audit to export")
	}
	if p.certs, err = certs.Open(opts.TLS); err != nil {
		return nil, err
	}
	engineOptions := engineOptions(opts.Policies, p.certs.Get)
	engineOptions.Workers = opts.Admission.MaxThreads
	p.engine = engine.New(engineOptions)
	p.engine.Private(private.Key{}).SetGeneratesVAPs(opts.Generation.Enabled)
	p.metrics = metrics.New(p.registry, metrics.Sources{
		WarnOnly: opts.Policies.WarnOnly, OptIn: opts.Policies.OptIn, Policies: p.engine.Policies, CertificateExpiry: p.certs.Expiry,
		Budgets: p.engine.Private(private.Key{}).Budgets,
	})
	p.policies = policyset.New(policyset.Config{
		Engine: p.engine, EngineOptions: engineOptions, Files: opts.Policies,
		InCluster: p.rest != nil, Mutators: options.HasMutation(opts.Operations), Metrics: p.metrics.Loads, Log: log,
	})

	p.exporter = export.New(export.Config{Options: opts.Export, Policies: p.engine.Policies, Metrics: p.metrics.Export, Log: log.With("logger", "export")})

	admission := webhook.Config{
		Exporter: p.exporter, Options: opts, Engine: p.engine, Reviewer: p.engine, Metrics: p.metrics,
		Log: log.With("logger", "webhook"),
	}
	var core corev1client.CoreV1Interface
	if p.rest != nil {
		if core, err = corev1client.NewForConfig(p.rest); err != nil {
			return nil, fmt.Errorf("connect to the cluster: %w", err)
		}
		if p.client, err = kube.NewClient(p.rest, pageSize); err != nil {
			return nil, fmt.Errorf("connect to the cluster: %w", err)
		}
		p.client.Patience, p.client.Log = patience, p.log
		p.namespaces = kube.NewNamespaces(p.client)
		admission.Namespaces, admission.Mutators = p.namespaces, clusterMutators{p}
		admission.Previewer = preview.New(p.client, p.engine)
		if admission.Reviewer, err = reserve.New(reserve.Config{
			Engine: p.engine, Cluster: p.rest, Namespace: opts.Cluster.Namespace, TTL: opts.Admission.ReservationTTL, Log: log,
		}); err != nil {
			return nil, err
		}
	}
	p.events = events.New(core, opts.Events, opts.Cluster.Namespace, p.metrics.Events, log)
	admission.Events = p.events
	p.webhook = webhook.New(admission)
	return p, nil
}

func engineOptions(opts options.Policies, certificate func() (*tls.Certificate, error)) engine.Options {
	return engine.Options{
		WarnOnly:            opts.WarnOnly,
		OptIn:               opts.OptIn,
		TrustedControllers:  opts.TrustedControllers,
		Timeout:             opts.EvaluationTimeout,
		AllowNetwork:        opts.AllowNetwork,
		DisabledBuiltins:    opts.DisabledBuiltins,
		DisableCEL:          !opts.CEL,
		IgnoreCELFailures:   opts.IgnoreCELFailures,
		DisableInventory:    !opts.Referential,
		DisableExpansion:    !opts.Expansion,
		DisableExternalData: !opts.ExternalData,
		ProviderCacheTTL:    opts.ProviderCacheTTL,
		ProviderCertificate: certificate,
	}
}

// findCluster never reads $KUBECONFIG or ~/.kube: trying Wicket out must not touch a real cluster.
func findCluster(opts options.Cluster, log *slog.Logger) (config *rest.Config, err error) {
	switch {
	case opts.Forbidden:
		return nil, nil
	case opts.Kubeconfig != "":
		if config, err = clientcmd.BuildConfigFromFlags("", opts.Kubeconfig); err != nil {
			return nil, fmt.Errorf("read --kubeconfig: %w", err)
		}
	default:
		config, err = rest.InClusterConfig()
		if errors.Is(err, fs.ErrNotExist) {
			log.Warn("this Pod has no ServiceAccount token, so Wicket joins no cluster and serves only its files", "error", err)
			return nil, nil
		}
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("join the cluster that Wicket runs in: %w", err)
		}
	}
	// The API server's priority and fairness does the limiting. A review must not queue in the client.
	config.QPS = -1
	config.UserAgent = "wicket"
	return config, nil
}
