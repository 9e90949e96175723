package options

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"
)

// off is how controller-runtime, and so Gatekeeper, spells "do not listen".
const off = "0"

// Listen says where the server listens, and for how long. An empty address is not served.
type Listen struct {
	Host                     string
	Webhook, Health, Pprof   string
	Metrics                  []string
	ReadTimeout, IdleTimeout time.Duration
	ShutdownDelay            time.Duration

	metricsAddr                  string
	port, metricsPort, pprofPort int
	shutdownSeconds              int
	pprof                        bool
}

func (l *Listen) register(fs *pflag.FlagSet) {
	fs.StringVar(&l.Host, "host", "", "address that the webhook and metrics listen on (default all)")
	fs.IntVar(&l.port, "port", 443, "port of the webhook; 0 picks a free one")
	fs.StringVar(&l.Health, "health-addr", ":9090", "address of /healthz and /readyz; 0 turns them off")
	fs.IntVar(&l.metricsPort, "prometheus-port", 8888, "port of /metrics; 0 picks a free one")
	fs.StringVar(&l.metricsAddr, "metrics-addr", off, "another address for /metrics")
	fs.BoolVar(&l.pprof, "enable-pprof", false, "serve /debug/pprof on loopback")
	fs.IntVar(&l.pprofPort, "pprof-port", 6060, "port of /debug/pprof")
	fs.DurationVar(&l.ReadTimeout, "read-timeout", 10*time.Second, "longest time that a client may take over its handshake, and over sending a request")
	// The default outlasts client-go's 90 seconds, so that it is the client who closes an idle connection.
	fs.DurationVar(&l.IdleTimeout, "idle-timeout", 2*time.Minute, "longest time that a connection is kept between requests")
	fs.IntVar(&l.shutdownSeconds, "shutdown-delay", 0, "`seconds` to go on serving after SIGTERM (default 10 in a Pod, else 0)")
}

func (l *Listen) complete(fs *pflag.FlagSet) error {
	l.Webhook = net.JoinHostPort(l.Host, strconv.Itoa(l.port))
	metricsPort := strconv.Itoa(l.metricsPort)
	l.Metrics = []string{net.JoinHostPort(l.Host, metricsPort)}
	if l.metricsAddr != off && l.metricsAddr != "" {
		if _, port, _ := net.SplitHostPort(l.metricsAddr); port == metricsPort {
			l.Metrics = nil // One port cannot be bound twice, and the full address says more.
		}
		l.Metrics = append(l.Metrics, l.metricsAddr)
	}
	if l.Health == off {
		l.Health = ""
	}
	if l.pprof {
		l.Pprof = net.JoinHostPort("127.0.0.1", strconv.Itoa(l.pprofPort))
	}
	// The delay gives a Service time to stop routing here. Outside a Pod there is none to wait for.
	if !fs.Changed("shutdown-delay") && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		l.shutdownSeconds = 10
	}
	l.ShutdownDelay = time.Duration(l.shutdownSeconds) * time.Second
	return cmp.Or(
		validPort("port", l.port),
		validPort("prometheus-port", l.metricsPort),
		validPort("pprof-port", l.pprofPort),
		atLeast("read-timeout", l.ReadTimeout, time.Millisecond),
		atLeast("idle-timeout", l.IdleTimeout, time.Millisecond),
		atLeast("shutdown-delay", l.shutdownSeconds, 0),
	)
}

func validPort(flag string, port int) error {
	if port < 0 || port > math.MaxUint16 {
		return fmt.Errorf("--%s is %d: use a port from 0 to %d", flag, port, math.MaxUint16)
	}
	return nil
}

// TLS says which certificate the webhook shows, and which clients it accepts.
type TLS struct {
	Dir string
	// DirGiven is false when Dir is only the default, which is read but never written.
	DirGiven     bool
	MinVersion   uint16
	ClientCAName string
	ClientCN     string

	minVersion string
}

func (t *TLS) register(fs *pflag.FlagSet) {
	fs.StringVar(&t.Dir, "cert-dir", "/certs", "`folder` of tls.crt and tls.key, reloaded when they change; without them Wicket makes its own")
	fs.StringVar(&t.minVersion, "tls-min-version", "1.3", "oldest TLS version accepted")
	fs.StringVar(&t.ClientCAName, "client-ca-name", "", "`file` in --cert-dir with the CA that must have signed each client's certificate")
	fs.StringVar(&t.ClientCN, "client-cn-name", "kube-apiserver", "with --client-ca-name, the common name that a client must have; empty accepts any")
}

func (t *TLS) complete(fs *pflag.FlagSet) error {
	t.DirGiven = fs.Changed("cert-dir")
	names := []string{"1.0", "1.1", "1.2", "1.3"}
	if err := oneOf("tls-min-version", t.minVersion, names...); err != nil {
		return err
	}
	t.MinVersion = []uint16{tls.VersionTLS10, tls.VersionTLS11, tls.VersionTLS12, tls.VersionTLS13}[slices.Index(names, t.minVersion)]
	return nil
}
