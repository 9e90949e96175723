package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// batchSize is the most operations that etcd takes in one transaction.
const batchSize = 128

// Object is one of Kubernetes' own types.
type Object interface {
	runtime.Object
	metav1.Object
}

// Store writes objects straight to a cluster's etcd, which takes seconds where the API takes many minutes.
type Store struct {
	Cluster *testcluster.Cluster
	queued  []stored
}

type stored struct {
	key    string
	object Object
}

// Add queues an object. folder is where etcd has its kind.
func (s *Store) Add(folder string, o Object) {
	s.queued = append(s.queued, stored{path.Join("/registry", folder, o.GetNamespace(), o.GetName()), o})
}

// Full reports whether the queue is worth a Flush.
func (s *Store) Full() bool { return len(s.queued) >= 8*batchSize }

// Flush writes what is queued, in order.
func (s *Store) Flush(ctx context.Context) error {
	serializer := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	for batch := range slices.Chunk(s.queued, batchSize) {
		var puts []map[string]map[string][]byte
		for _, each := range batch {
			kinds, _, err := scheme.Scheme.ObjectKinds(each.object)
			if err != nil {
				return err
			}
			each.object.GetObjectKind().SetGroupVersionKind(kinds[0])
			value, err := runtime.Encode(serializer, each.object)
			if err != nil {
				return err
			}
			puts = append(puts, map[string]map[string][]byte{"request_put": {"key": []byte(each.key), "value": value}})
		}
		if err := s.transact(ctx, puts); err != nil {
			return err
		}
	}
	s.queued = nil
	return nil
}

func (s *Store) transact(ctx context.Context, operations []map[string]map[string][]byte) error {
	body, err := json.Marshal(map[string]any{"success": operations})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Cluster.EtcdURL+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s: %s", response.Status, answer)
	}
	return err
}
