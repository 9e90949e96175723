package watch

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/tools/cache"
)

// NewInformer is cache.NewSharedIndexInformer, but it resumes within seconds of
// the API server's return. On its own an informer backs off for up to a minute,
// during which a new template's constraints would not be seen.
func NewInformer(lw cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	source := cache.ToListerWatcherWithContext(lw)
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc:  redial(source.ListWithContext),
		WatchFuncWithContext: redial(source.WatchWithContext),
	}, example, resync, indexers)
}

func redial[R any](call func(context.Context, metav1.ListOptions) (R, error)) func(context.Context, metav1.ListOptions) (R, error) {
	return func(ctx context.Context, opts metav1.ListOptions) (R, error) {
		for retry := backoff(); ; {
			result, err := call(ctx, opts)
			if !utilnet.IsConnectionRefused(err) {
				return result, err
			}
			select {
			case <-ctx.Done():
				return result, err
			case <-time.After(retry.Step()):
			}
		}
	}
}
