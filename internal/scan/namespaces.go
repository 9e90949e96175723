package scan

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wicket-policy/wicket/engine"
)

func namespaceResource() Resource {
	return Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Plural: "namespaces", Watchable: true}
}

// namespaces gives each review its Namespace: from the list, or else by asking for it.
type namespaces struct {
	client  *Client
	lookups singleflight.Group

	mu sync.RWMutex
	// known holds nil for a Namespace that is gone or could not be read, and failures says why.
	known    map[string]*engine.Object
	failures map[string]error
}

func newNamespaces(client *Client) *namespaces {
	n := &namespaces{client: client}
	n.reset()
	return n
}

func (n *namespaces) reset() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.known, n.failures = map[string]*engine.Object{}, map[string]error{}
}

func (n *namespaces) put(namespace *engine.Object) { n.set(namespace.Ref().Name, namespace, nil) }

func (n *namespaces) set(name string, namespace *engine.Object, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	name = strings.Clone(name)
	n.known[name] = namespace
	if n.failures[name] = err; err == nil {
		delete(n.failures, name)
	}
}

func (n *namespaces) cached(name string) (*engine.Object, bool) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	namespace, ok := n.known[name]
	return namespace, ok
}

func (n *namespaces) get(ctx context.Context, name string) *engine.Object {
	if namespace, ok := n.cached(name); ok || name == "" {
		return namespace
	}
	_, _, _ = n.lookups.Do(name, func() (any, error) {
		if namespace, err := n.fetch(ctx, name); ctx.Err() == nil {
			n.set(name, namespace, err)
		}
		return nil, nil
	})
	namespace, _ := n.cached(name)
	return namespace
}

func (n *namespaces) fetch(ctx context.Context, name string) (*engine.Object, error) {
	var body []byte
	err := n.client.retry(ctx, func() error {
		response := n.client.get(Query{Resource: namespaceResource()}).Name(name).Timeout(stallTimeout).Do(ctx)
		body, _ = response.Raw()
		return response.Error()
	})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return engine.ParseObject(body)
}

// gaps gives one gap for all failed lookups, which as a rule have one cause.
func (n *namespaces) gaps() []Gap {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if len(n.failures) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(n.failures)))
	return []Gap{{What: namespaceResource().String(), Reason: n.failures[first].Error()}}
}
