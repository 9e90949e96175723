// Package certs holds the webhook's certificate, and checks those of its clients.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	certutil "k8s.io/client-go/util/cert"

	"github.com/wicket-policy/wicket/server/internal/filewatch"
	"github.com/wicket-policy/wicket/server/internal/options"
)

// The names that a kubernetes.io/tls Secret gives its files.
const (
	certFile = "tls.crt"
	keyFile  = "tls.key"
	caFile   = "ca.crt"
)

// Store holds the certificate in use. One in the certificate folder wins over one given to Set.
type Store struct {
	opts    options.TLS
	watcher *filewatch.Watcher

	files    atomic.Pointer[folder]
	supplied atomic.Pointer[tls.Certificate]
}

// folder is the content of the certificate folder. A field is nil when its files are absent.
type folder struct {
	certificate *tls.Certificate
	clientCAs   *x509.CertPool
}

// Open reads the certificate folder, which need not hold a certificate yet.
func Open(opts options.TLS) (*Store, error) {
	s := &Store{opts: opts}
	paths := []string{s.path(certFile), s.path(keyFile)}
	if opts.ClientCAName != "" {
		paths = append(paths, s.path(opts.ClientCAName))
	}
	s.watcher = filewatch.New(paths...)
	files, err := s.read()
	if err != nil {
		return nil, err
	}
	s.files.Store(files)
	return s, nil
}

// Watch reloads the folder when it changes, until ctx ends. A bad folder changes nothing.
func (s *Store) Watch(ctx context.Context, log *slog.Logger, failed func()) {
	s.watcher.Run(ctx, func() func() {
		files, err := s.read()
		if err == nil && files.certificate == nil && s.files.Load().certificate != nil {
			err = fmt.Errorf("%s is gone", s.path(certFile))
		}
		return func() {
			if err != nil {
				log.Error("certificate reload failed; the last good certificate keeps serving", "error", err)
				failed()
				return
			}
			s.files.Store(files)
			log.Info("certificate reloaded", "expires", s.Expiry())
		}
	})
}

// Set supplies the certificate to use while the folder holds none.
func (s *Store) Set(certPEM, keyPEM []byte) error {
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return fmt.Errorf("read the certificate: %w", err)
	}
	s.supplied.Store(&certificate)
	return nil
}

// Get returns the certificate in use.
func (s *Store) Get() (*tls.Certificate, error) {
	if certificate := s.files.Load().certificate; certificate != nil {
		return certificate, nil
	}
	if certificate := s.supplied.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, fmt.Errorf("there is no %s and %s in %s", certFile, keyFile, s.opts.Dir)
}

// Expiry is when the certificate in use ends, or the zero time if there is none.
func (s *Store) Expiry() time.Time {
	certificate, err := s.Get()
	if err != nil {
		return time.Time{}
	}
	return certificate.Leaf.NotAfter
}

// ServerConfig returns TLS settings that follow the store's changes.
func (s *Store) ServerConfig() *tls.Config {
	config := &tls.Config{
		MinVersion:     s.opts.MinVersion,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.Get() },
	}
	if s.opts.ClientCAName != "" {
		// ClientCAs cannot be changed later, and unlike it this hook also sees resumed sessions.
		config.ClientAuth = tls.RequireAnyClientCert
		config.VerifyConnection = s.verifyClient
	}
	return config
}

func (s *Store) verifyClient(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 {
		return errors.New("the client has no certificate")
	}
	leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{
		Roots:         s.files.Load().clientCAs,
		Intermediates: intermediates,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}); err != nil {
		return fmt.Errorf("verify the client's certificate: %w", err)
	}
	if name := leaf.Subject.CommonName; s.opts.ClientCN != "" && name != s.opts.ClientCN {
		return fmt.Errorf("the client is %q, and --client-cn-name wants %q", name, s.opts.ClientCN)
	}
	return nil
}

func (s *Store) read() (*folder, error) {
	var files folder
	if !s.absent(certFile) || !s.absent(keyFile) {
		certificate, err := tls.LoadX509KeyPair(s.path(certFile), s.path(keyFile))
		if err != nil {
			return nil, fmt.Errorf("read %s and %s in %s: %w", certFile, keyFile, s.opts.Dir, err)
		}
		files.certificate = &certificate
	}
	if s.opts.ClientCAName != "" {
		var err error
		if files.clientCAs, err = certutil.NewPool(s.path(s.opts.ClientCAName)); err != nil {
			return nil, fmt.Errorf("read --client-ca-name: %w", err)
		}
	}
	return &files, nil
}

// absent takes an empty file for none, since a Secret that waits for its certificate mounts as such.
func (s *Store) absent(name string) bool {
	info, err := os.Stat(s.path(name))
	return errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0)
}

func (s *Store) path(name string) string {
	return filepath.Join(s.opts.Dir, name)
}
