package overtls

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// These variables turn a copy of this program into the empty handler. Like the
// webhooks it must be a process of its own, or it would be spared the wake-ups.
const (
	emptyPortVariable = "WICKET_BENCH_EMPTY_PORT"
	emptyDirVariable  = "WICKET_BENCH_EMPTY_CERT_DIR"
)

// ServeEmptyIfAsked does not return in a process that was started as the empty handler.
// Call it first in main.
func ServeEmptyIfAsked() {
	port, dir := os.Getenv(emptyPortVariable), os.Getenv(emptyDirVariable)
	if port == "" {
		return
	}
	server := http.Server{Addr: "127.0.0.1:" + port, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "{}")
	})}
	fmt.Fprintln(os.Stderr, server.ListenAndServeTLS(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")))
	os.Exit(1)
}

func (r *rig) startEmpty(ctx context.Context) (*target, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return r.startProcess(ctx, "empty handler", func(port int, certDir string) (*testcluster.Process, error) {
		return testcluster.StartProcess(self, nil, []string{fmt.Sprint(emptyPortVariable, "=", port), emptyDirVariable + "=" + certDir})
	})
}
