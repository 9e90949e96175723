package rego

import (
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"
)

// observer collects the trace of an evaluation and what it prints. It has a lock
// because an evaluation that is past its deadline may not have ended yet.
type observer struct {
	mu     sync.Mutex
	events topdown.BufferTracer
	prints strings.Builder
}

func (o *observer) Enabled() bool               { return true }
func (o *observer) Config() topdown.TraceConfig { return o.events.Config() }

func (o *observer) TraceEvent(event topdown.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.events.TraceEvent(event)
}

func (o *observer) Print(_ print.Context, line string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.prints.WriteString(line + "\n")
	return nil
}

func (o *observer) text() (trace, prints string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var text strings.Builder
	topdown.PrettyTrace(&text, o.events)
	return text.String(), o.prints.String()
}
