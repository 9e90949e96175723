package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Generate makes a CA and a certificate for loopback and the given hosts, and puts the
// certificate to use. The CA's key is thrown away, so it can never sign another.
//
// In a folder that the user named, all three files are written, so that a restart keeps
// them. Otherwise the key stays in memory and the CA goes to a temporary folder, which remove deletes.
func (s *Store) Generate(hosts ...string) (caPath string, remove func(), err error) {
	made, err := newChain(hosts)
	if err != nil {
		return "", nil, fmt.Errorf("make a certificate: %w", err)
	}
	if err := s.Set(made.cert, made.key); err != nil {
		return "", nil, err
	}
	if s.opts.DirGiven {
		return s.path(caFile), func() {}, s.write(made)
	}
	dir, err := os.MkdirTemp("", "wicket-")
	if err != nil {
		return "", nil, fmt.Errorf("there is no place for the CA certificate; give --cert-dir: %w", err)
	}
	caPath = filepath.Join(dir, caFile)
	return caPath, func() { _ = os.RemoveAll(dir) }, certutil.WriteCert(caPath, made.ca)
}

func (s *Store) write(made chain) error {
	if !s.absent(caFile) {
		return fmt.Errorf("%s holds a %s but no %s and %s: add them, or remove it so that Wicket can make all three", s.opts.Dir, caFile, certFile, keyFile)
	}
	err := errors.Join(
		certutil.WriteCert(s.path(caFile), made.ca),
		keyutil.WriteKey(s.path(keyFile), made.key),
		certutil.WriteCert(s.path(certFile), made.cert),
	)
	if err != nil {
		return fmt.Errorf("write a certificate to --cert-dir: %w", err)
	}
	return nil
}

// chain holds PEM.
type chain struct{ ca, cert, key []byte }

func newChain(hosts []string) (chain, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return chain{}, err
	}
	// The hour allows for a client whose clock is behind.
	start := time.Now().Add(-time.Hour)
	ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "wicket-ca", NotBefore: start}, caKey)
	if err != nil {
		return chain{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "wicket"},
		NotBefore:   start,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca, key.Public(), caKey)
	if err != nil {
		return chain{}, err
	}
	caPEM, caErr := certutil.EncodeCertificates(ca)
	certPEM, certErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return chain{ca: caPEM, cert: certPEM, key: keyPEM}, errors.Join(caErr, certErr, keyErr)
}
