package server

import (
	"fmt"
	"io"
	"strings"
)

// sampleReview asks to create a Pod that sets no limits.
const sampleReview = `{
  "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
  "request": {"uid": "1", "operation": "CREATE", "namespace": "default", "name": "web",
    "kind": {"group": "", "version": "v1", "kind": "Pod"},
    "object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "default"},
      "spec": {"containers": [{"name": "web", "image": "nginx:1.29"}]}}}}`

// announce says where the server can be reached. In a cluster all output is read as JSON logs,
// so only a server on its own also prints for people.
func (p *process) announce(stdout io.Writer, all endpoints, caPath string) {
	var text strings.Builder
	var attrs []any
	for _, e := range all {
		fmt.Fprintf(&text, "%-9s %s\n", e.name+":", e.url())
		attrs = append(attrs, strings.ToLower(e.name), e.listener.Addr().String())
	}
	if p.rest != nil {
		p.slog.Info("serving", append(attrs, "cluster", p.rest.Host, "operations", p.opts.Operations)...)
		return
	}
	p.slog.Info("serving without a cluster", attrs...)
	if caPath != "" {
		fmt.Fprintf(&text, "%-9s %s\n", "CA:", caPath)
		if p.opts.TLS.ClientCAName == "" {
			fmt.Fprintf(&text, "\nTry a Pod without limits, from another terminal:\n\n"+
				"curl -sS --cacert %s %s -H 'Content-Type: application/json' -d '%s'\n\n",
				shellWord(caPath), all[0].url(), strings.Join(strings.Fields(sampleReview), ""))
		}
	}
	_, _ = io.WriteString(stdout, text.String()) // Serving does not depend on anyone reading this.
}

func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"\\$`&|;<>()*?[]{}~#!") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
