// Package engine reviews Kubernetes objects against Gatekeeper-style policies.
//
// Load gives an Engine its ConstraintTemplates and constraints, UpdateInventory
// gives it the objects that policies read as context, and Review decides a
// request. All three are safe to call at once: a review reads immutable
// snapshots, and never waits for a load.
package engine

import (
	"crypto/tls"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/cel"
	"github.com/wicket-policy/wicket/engine/internal/functions"
	"github.com/wicket-policy/wicket/engine/internal/inventory"
	"github.com/wicket-policy/wicket/engine/internal/provider"
	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/spelling"
	"github.com/wicket-policy/wicket/engine/internal/workload"
)

const defaultTimeout = 10 * time.Second

// Options configure an Engine. The zero value gives the defaults.
type Options struct {
	// WarnOnly turns every denial into a warning.
	WarnOnly bool
	// OptIn does so outside the Namespaces labelled wicket.dev/mode=deny: also for cluster-scoped objects, and
	// where the Namespace is not known. A Namespace itself can be denied unless it lacks, gains or loses the label.
	OptIn bool
	// CheckAsWebhook makes reviews at the Check point foretell the webhook's verdict: a constraint has the
	// scopedEnforcementActions that it has there, and a template sees only the operations that it names.
	CheckAsWebhook bool
	// DisableCEL runs a template's Rego even if it also has CEL.
	DisableCEL bool
	// IgnoreCELFailures is the failure policy of CEL code that sets none.
	IgnoreCELFailures bool
	// AllowNetwork turns on http.send and net.lookup_ip_addr.
	AllowNetwork bool
	// DisableInventory refuses templates that read data.inventory.
	DisableInventory bool
	// DisableExternalData refuses templates that call external_data.
	DisableExternalData bool
	// DisableExpansion ignores ExpansionTemplates.
	DisableExpansion bool
	// DisabledBuiltins names Rego functions that templates may not call.
	DisabledBuiltins []string
	// Timeout bounds one constraint's share of a review. The default is ten seconds.
	Timeout time.Duration
	// Workers caps how many reviews with a deadline compute at once. The default, and the most, is one for each processor.
	Workers int
	// TrustedControllers names users that count as controllers beside Kubernetes' own. A final * matches any ending.
	TrustedControllers []string
	// ProviderCacheTTL is how long answers from Providers are kept. Zero keeps none.
	ProviderCacheTTL time.Duration
	// ProviderCertificate returns the client certificate to show to Providers.
	ProviderCertificate func() (*tls.Certificate, error)
	// KubeVersion is the version of Kubernetes that files are meant for, as in "1.33". Empty stands for any.
	KubeVersion string
	// Now is the clock by which exemptions expire. The default is time.Now.
	Now func() time.Time
}

// Engine holds policies and context, and reviews requests against them.
type Engine struct {
	options   Options
	rego      rego.Options
	cel       func() (*cel.Environment, error)
	providers *provider.Client
	shared    *shared
	bases     *bases

	loading  sync.Mutex
	policies atomic.Pointer[Policies]

	updating  sync.Mutex
	inventory atomic.Pointer[inventorySnapshot]

	served        atomic.Pointer[spelling.Kinds]
	generatesVAPs atomic.Bool
}

// inventorySnapshot is what the engine knows of the cluster at one moment.
type inventorySnapshot struct {
	objects  inventory.Snapshot
	optional optionalInventory
	// complete is nil if every kind is.
	complete func(reader *Template, kind schema.GroupVersionKind) bool
}

// New returns an Engine with no policies. Its reviews fail until the first load.
func New(options Options) *Engine {
	if options.Timeout <= 0 {
		options.Timeout = defaultTimeout
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.TrustedControllers = slices.Clone(options.TrustedControllers)
	e := &Engine{
		options:   options,
		shared:    newShared(options.Workers),
		bases:     newBases(),
		cel:       sync.OnceValues(cel.NewEnvironment),
		providers: provider.New(options.ProviderCacheTTL, options.ProviderCertificate),
		rego: rego.Options{
			Functions:        slices.Concat(functions.Functions(), workload.Functions()),
			Derived:          new(rego.Cache),
			DisabledBuiltins: slices.Clone(options.DisabledBuiltins),
			AllowNetwork:     options.AllowNetwork,
			DisableInventory: options.DisableInventory,
		},
	}
	if !options.DisableExternalData {
		e.rego.Functions = append(e.rego.Functions, e.providers.Function())
	}
	e.inventory.Store(&inventorySnapshot{})
	return e
}

// Policies returns the policies in force, or nil before the first load. The
// pointer changes with each load that changes a policy.
func (e *Engine) Policies() *Policies { return e.policies.Load() }

// UpdateInventory removes objects from data.inventory, and then stores others.
// Namespaces stored here also serve namespace selectors. One call with many
// changes is much cheaper than many calls. Before it returns it updates the indexes
// and results that policies keep, so that reviews do not have to.
func (e *Engine) UpdateInventory(put []*Object, remove []Ref) {
	changes := inventoryChanges(put, remove)
	e.changeInventory(func(c *inventorySnapshot) {
		c.objects = c.objects.Apply(changes)
		c.merge(changes)
	})
}

func inventoryChanges(put []*Object, remove []Ref) []inventory.Change {
	changes := make([]inventory.Change, 0, len(put)+len(remove))
	for _, ref := range remove {
		changes = append(changes, inventory.Change{Key: inventory.Key(ref)})
	}
	for _, object := range put {
		changes = append(changes, inventory.Change{Key: inventory.Key(object.Ref()), Object: object.value})
	}
	return changes
}

// SetPending names the kinds that belong in the inventory but are not complete
// there yet. Until they are, a constraint that requires one reports a fault
// instead of deciding on partial context.
func (e *Engine) SetPending(kinds []schema.GroupVersionKind) {
	kinds = slices.Clone(kinds)
	e.SetComplete(func(_ *Template, kind schema.GroupVersionKind) bool { return !slices.Contains(kinds, kind) })
}

// SetComplete is SetPending for a caller whose policies change while it serves: a kind
// is pending unless complete vouches for it, so a policy that needs a new one waits from
// the moment that it loads. reader is the template that requires the kind, or nil for
// the derivation of implied Pods. Reviews call complete concurrently. Each call of
// SetComplete or SetPending replaces the one before.
func (e *Engine) SetComplete(complete func(reader *Template, kind schema.GroupVersionKind) bool) {
	e.changeInventory(func(c *inventorySnapshot) { c.complete = complete })
}

func (e *Engine) changeInventory(change func(*inventorySnapshot)) {
	e.updating.Lock()
	defer e.updating.Unlock()
	last := e.inventory.Load()
	next := *last
	change(&next)
	e.publishInventory(last, &next)
}
