package overtls

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
)

// protocol is how a target is asked, and how it answers.
type protocol interface {
	request(w workload) *numbered.Text
	// gives reports whether the response to the request with this number has the workload's verdict. It runs under load.
	gives(w workload, number []byte, status int, body []byte) bool
	// violation has a constraint's name as its first group, wherever a response names one.
	violation() *regexp.Regexp
}

// post is a whole HTTP request. Each line of headers ends in CRLF.
func post(path, headers string, body []byte) *numbered.Text {
	return numbered.New(fmt.Appendf(nil,
		"POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, headers, len(body), body))
}

// gatekeeperProtocol is also Wicket's.
type gatekeeperProtocol struct{}

func (gatekeeperProtocol) request(w workload) *numbered.Text { return w.request() }

func (gatekeeperProtocol) gives(w workload, number []byte, status int, body []byte) bool {
	verdict := `"code":403`
	if w.path == mutatePath {
		verdict = `"patchType":"JSONPatch"`
	} else if w.allowed {
		verdict = `"allowed":true`
	}
	return status == http.StatusOK && bytes.Contains(body, number) && bytes.Contains(body, []byte(verdict))
}

func (gatekeeperProtocol) violation() *regexp.Regexp {
	return regexp.MustCompile(`(?:"message":"|denied the request: |\\n)\[([a-z0-9.-]+)\] `)
}

// emptyProtocol is that of the empty handler, whose answers mean nothing.
type emptyProtocol struct{ gatekeeperProtocol }

func (emptyProtocol) gives(_ workload, _ []byte, status int, _ []byte) bool {
	return status == http.StatusOK
}

// kyvernoProtocol sends the same AdmissionReviews to a path that lists the policies.
type kyvernoProtocol struct{ path string }

func (p kyvernoProtocol) request(w workload) *numbered.Text {
	w.path = p.path
	return w.request()
}

func (kyvernoProtocol) gives(w workload, number []byte, status int, body []byte) bool {
	verdict := ` failed: `
	if w.allowed {
		verdict = `"allowed":true`
	}
	return status == http.StatusOK && bytes.Contains(body, number) && bytes.Contains(body, []byte(verdict))
}

func (kyvernoProtocol) violation() *regexp.Regexp {
	return regexp.MustCompile(`Policy ([a-z0-9.-]+) failed: `)
}

// createProtocol asks an API server to create the Pod.
type createProtocol struct {
	token string
	// native is true if the API server decides by itself. It then names only the first policy that denies.
	native bool
}

func (p createProtocol) request(w workload) *numbered.Text {
	return post("/api/v1/namespaces/default/pods", "Authorization: Bearer "+p.token+"\r\n", w.pod)
}

func (p createProtocol) gives(w workload, number []byte, status int, body []byte) bool {
	switch {
	case w.allowed:
		return status == http.StatusCreated && bytes.Contains(body, number)
	case p.native:
		// A policy that cannot be evaluated denies too, with the same status.
		return status == http.StatusUnprocessableEntity && bytes.Contains(body, []byte("denied request: ")) &&
			!bytes.Contains(body, []byte("resulted in error")) && !bytes.Contains(body, []byte("failed to configure"))
	default:
		return status == http.StatusForbidden && bytes.Contains(body, []byte("denied the request: ["))
	}
}

func (p createProtocol) violation() *regexp.Regexp {
	if p.native {
		return regexp.MustCompile(`ValidatingAdmissionPolicy '(?:gatekeeper-)?([a-z0-9.-]+)' with binding`)
	}
	return gatekeeperProtocol{}.violation()
}
