package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const (
	// stallTimeout ends a page from which nothing has come for this long.
	stallTimeout = 90 * time.Second
	// maxRestarts bounds how often a list whose continue token expired starts again.
	maxRestarts = 3
)

var errCutShort = errors.New("the response broke off")

// Query selects the objects of a list.
type Query struct {
	Resource                                Resource
	Namespace, LabelSelector, FieldSelector string
}

// Named narrows a query to the objects of one name, if one is given.
func (q Query) Named(name string) Query {
	if name != "" {
		q.FieldSelector = strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", name).String()+","+q.FieldSelector, ",")
	}
	return q
}

func (c *Client) get(q Query) *rest.Request { return q.request(c.rest) }

func (q Query) request(client rest.Interface) *rest.Request {
	prefix := "/apis/" + q.Resource.Group
	if q.Resource.Group == "" {
		prefix = "/api"
	}
	request := client.Get().AbsPath(prefix, q.Resource.Version).Resource(q.Resource.Plural).MaxRetries(0)
	if q.Resource.Namespaced && q.Namespace != "" {
		request.Namespace(q.Namespace)
	}
	return withParams(request, "labelSelector", q.LabelSelector, "fieldSelector", q.FieldSelector)
}

// withParams sets the pairs of name and value whose value is not empty.
func withParams(request *rest.Request, pairs ...string) *rest.Request {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			request.Param(pair[0], pair[1])
		}
	}
	return request
}

// List passes each object's JSON to visit as it arrives, and then reuses the bytes. After a retry visit may see an object again.
// expect, if set, is told of more objects to come.
//
// It returns the version from which a watch can take over. That is "" if the objects are from more
// than one version, since a watch from the last would miss what happened to the earlier ones.
func (c *Client) List(ctx context.Context, q Query, expect func(int), visit func(item []byte)) (string, error) {
	token, read, expected := "", 0, 0
	var mixed, renewed bool
	for restarts := 0; ; {
		var p page
		err := c.Retry(ctx, func() (err error) {
			p, err = c.readPage(ctx, q, c.PageSize, token, visit)
			mixed = mixed || token == "" && errors.Is(err, errCutShort)
			return err
		})
		if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && expired.ErrStatus.Code == http.StatusGone && restarts < maxRestarts {
			// The server may offer to go on from the same key in newer data. If not, start again.
			if token = expired.ErrStatus.Continue; token == "" || renewed {
				restarts, token = restarts+1, ""
			}
			mixed, renewed = true, token != ""
			continue
		}
		if err != nil {
			return "", err
		}
		read, renewed = read+p.items, false
		// With a selector the server does not say how many remain.
		if total := read + int(ptr.Deref(p.RemainingItemCount, 0)); expect != nil && total > expected {
			expect(total - expected)
			expected = total
		}
		switch token = p.Continue; {
		case token != "":
		case mixed:
			return "", nil
		default:
			return p.version(), nil
		}
	}
}

// Present returns the version from which a watch brings every change that is yet to come.
func (c *Client) Present(ctx context.Context, q Query) (string, error) {
	var p page
	err := c.Retry(ctx, func() (err error) {
		p, err = c.readPage(ctx, q, 1, "", func([]byte) {})
		return err
	})
	return p.version(), err
}

func (c *Client) readPage(ctx context.Context, q Query, limit int, token string, visit func([]byte)) (page, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(stallTimeout, cancel)
	defer stall.Stop()
	client := c.rest
	if token != "" {
		client = c.bulk
	}
	body, err := withParams(q.request(client), "limit", strconv.Itoa(limit), "continue", token).Stream(ctx)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = body.Close() }()
	typed := q.Resource.typer()
	p, err := decodePage(body, func(item []byte) {
		stall.Stop()
		visit(typed(item))
		stall.Reset(stallTimeout)
	})
	if err != nil {
		return page{}, fmt.Errorf("%w: %w", errCutShort, err)
	}
	return p, nil
}

// typer returns a function that completes an item of a list, since one of Kubernetes' own kinds
// lacks apiVersion and kind. Its result is valid until its next call.
func (r Resource) typer() func(item []byte) []byte {
	text := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,`, r.GroupVersion(), r.Kind)
	start := len(text)
	return func(item []byte) []byte {
		members, ok := bytes.CutPrefix(item, []byte("{"))
		if !ok || bytes.HasPrefix(members, []byte(`"apiVersion"`)) || bytes.HasPrefix(members, []byte(`"kind"`)) {
			return item
		}
		text = append(text[:start], members...)
		return text
	}
}

// Each is List for a reader of decoded objects, which it may change. One that cannot be read fails the list.
func (c *Client) Each(ctx context.Context, q Query, visit func(*unstructured.Unstructured) error) (string, error) {
	var unreadable error
	version, err := c.List(ctx, q, nil, func(item []byte) {
		u, err := decode(item)
		if err == nil {
			err = visit(u)
		}
		unreadable = cmp.Or(unreadable, err)
	})
	return version, cmp.Or(err, unreadable)
}

func decode(item []byte) (*unstructured.Unstructured, error) {
	u := &unstructured.Unstructured{}
	return u, utiljson.Unmarshal(item, &u.Object)
}
