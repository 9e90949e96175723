// Package provider gives Rego the external_data function, which asks a
// Gatekeeper Provider about keys.
package provider

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/externaldata/unversioned"
	"github.com/open-policy-agent/frameworks/constraint/pkg/externaldata"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// defaultTimeout applies to a Provider that sets none.
	defaultTimeout = 3 * time.Second
	// maxResponse is the largest reply that is read, in bytes.
	maxResponse = 16 << 20
	idleTimeout = 90 * time.Second
)

// Provider is a validated Provider object.
type Provider struct {
	name  string
	spec  unversioned.ProviderSpec
	roots *x509.CertPool
}

// Parse reads a Provider, and refuses what Gatekeeper refuses.
func Parse(obj value.Value) (*Provider, error) {
	var p unversioned.Provider
	p.Name = obj.At("metadata", "name").Str()
	if err := obj.Field("spec").Decode(&p.Spec); err != nil {
		return nil, fmt.Errorf("read spec: %w", err)
	}
	if err := externaldata.NewCache().Upsert(&p); err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if pem, err := base64.StdEncoding.DecodeString(p.Spec.CABundle); err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("caBundle holds no PEM certificate")
	}
	return &Provider{name: p.Name, spec: p.Spec, roots: roots}, nil
}

// endpoint is a Provider with its connections and the answers it has given.
// Frameworks' own sender keeps connections in a table that the whole process
// shares, and reads replies of any size, so only its wire types are used.
type endpoint struct {
	*Provider
	client  *http.Client
	answers answers
}

func newEndpoint(p *Provider, cert func() (*tls.Certificate, error)) *endpoint {
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: p.roots}
	if cert != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			c, err := cert()
			if c == nil {
				c = &tls.Certificate{}
			}
			return c, err
		}
	}
	return &endpoint{Provider: p, client: &http.Client{
		Transport: &http.Transport{TLSClientConfig: config, IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: 10},
	}}
}

// ask sends keys to the provider, and returns its reply and HTTP status.
func (e *endpoint) ask(ctx context.Context, keys []string) (externaldata.Response, int, error) {
	timeout := time.Duration(e.spec.Timeout) * time.Second
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var reply externaldata.ProviderResponse
	body, _ := json.Marshal(externaldata.NewProviderRequest(keys)) // Strings always encode.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.spec.URL, bytes.NewReader(body))
	if err != nil {
		return reply.Response, 0, fmt.Errorf("failed to create external data request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := e.client.Do(req)
	if err != nil {
		return reply.Response, 0, fmt.Errorf("failed to send external data request: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()

	body, err = io.ReadAll(io.LimitReader(resp.Body, maxResponse+1))
	if len(body) > maxResponse {
		err = fmt.Errorf("it is larger than %d MiB", maxResponse>>20)
	}
	if err != nil {
		return reply.Response, 0, fmt.Errorf("failed to read external data response: %w", err)
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply.Response, 0, fmt.Errorf("failed to unmarshal external data response: %w", err)
	}
	return reply.Response, resp.StatusCode, nil
}
