package overtls

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/bench/internal/inprocess"
)

// answering is a target that always gives one response, with the number of its first request.
func answering(t *testing.T, p protocol, status int, message string) *target {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"uid":"000000000001",`+message+`}`)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return &target{name: "the server", address: server.Listener.Addr().String(), ca: ca, protocol: p}
}

func TestOnlyEqualViolationsAgree(t *testing.T) {
	pod, err := inprocess.Pod()
	if err != nil {
		t.Fatal(err)
	}
	loads, err := newCELWorkloads(pod)
	if err != nil {
		t.Fatal(err)
	}
	native, kyverno := createProtocol{native: true}, kyvernoProtocol{"/vpol"}
	for _, c := range []struct {
		name     string
		protocol protocol
		status   int
		message  string
		agrees   bool
	}{
		{"both", kyverno, 200, `"message":"Policy b failed: no; Policy a failed: no"`, true},
		{"one of two", kyverno, 200, `"message":"Policy a failed: no"`, false},
		{"an error for one", kyverno, 200, `"message":"Policy a failed: no; Policy b error: no such key"`, false},
		{"allowed", kyverno, 200, `"allowed":true`, false},
		{"both through an API server", createProtocol{}, 403, `"message":"admission webhook denied the request: [a] no\n[b] no"`, true},
		{"one of two through an API server", createProtocol{}, 403, `"message":"admission webhook denied the request: [a] no"`, false},
		{"the first", native, 422, `"message":"ValidatingAdmissionPolicy 'gatekeeper-b' with binding 'b' denied request: no"`, true},
		{"another", native, 422, `"message":"ValidatingAdmissionPolicy 'c' with binding 'c' denied request: no"`, false},
		{"a failed expression", native, 422, `"message":"ValidatingAdmissionPolicy 'a' with binding 'a' denied request: expression 'x' resulted in error"`, false},
		{"an invalid Pod", native, 422, `"message":"Pod is invalid"`, false},
		{"created", native, 201, `"kind":"Pod"`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			wicket := answering(t, gatekeeperProtocol{}, 200, `"code":403,"message":"[a] not [c] either\n[b] no\n[b] twice"`)
			got, err := compareViolations(t.Context(), []*target{wicket, answering(t, c.protocol, c.status, c.message)}, loads.denied)
			if (err == nil) != c.agrees || c.agrees && strings.Join(got, " ") != "a b" {
				t.Errorf("got %v and the error %v, want agreement to be %v", got, err, c.agrees)
			}
		})
	}
}
