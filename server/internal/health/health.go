// Package health serves /healthz and /readyz in the format of Kubernetes' own components.
// Unlike their library, it shows why a check fails, so that /readyz names what is pending.
package health

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// Checks is the set of conditions for readiness. The zero value is empty, and so ready.
type Checks struct {
	mu     sync.RWMutex
	checks []check
}

type check struct {
	name string
	run  func() error
}

// Add makes readiness wait until run returns nil. run must not block.
func (c *Checks) Add(name string, run func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checks = append(c.checks, check{name, run})
}

// Handler serves /healthz, which passes as long as the process answers, and /readyz.
func (c *Checks) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", c.serveReady)
	return mux
}

func (c *Checks) serveReady(w http.ResponseWriter, r *http.Request) {
	report, ready := c.run()
	switch {
	case !ready:
		reply(w, http.StatusServiceUnavailable, report+"readyz check failed\n")
	case r.URL.Query().Has("verbose"):
		reply(w, http.StatusOK, report+"readyz check passed\n")
	default:
		reply(w, http.StatusOK, "ok")
	}
}

func (c *Checks) run() (report string, ready bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var lines strings.Builder
	ready = true
	for _, check := range c.checks {
		if err := check.run(); err != nil {
			ready = false
			fmt.Fprintf(&lines, "[-]%s failed: %v\n", check.name, err)
		} else {
			fmt.Fprintf(&lines, "[+]%s ok\n", check.name)
		}
	}
	return lines.String(), ready
}

func reply(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // A prober that has left needs no answer.
}
