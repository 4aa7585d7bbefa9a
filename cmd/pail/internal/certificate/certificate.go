// Package certificate gives a server its certificate for TLS: that of two files, which may change, or one of its own.
package certificate

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Source returns the certificate to offer now. It is safe for concurrent use.
type Source func() *tls.Certificate

// FromFiles reads two PEM files, and does so again whenever either has changed. While they are no pair, as when only
// one has been replaced yet, the last good certificate serves.
func FromFiles(certificateFile, keyFile string, logger *slog.Logger) (Source, error) {
	var (
		mutex   sync.Mutex
		current *tls.Certificate
		// last is what the files held when they were last read. They are small, and a handshake costs far more.
		last [2][]byte
	)
	refresh := func() error {
		chain, chainErr := os.ReadFile(certificateFile)
		key, keyErr := os.ReadFile(keyFile)
		if current != nil && bytes.Equal(chain, last[0]) && bytes.Equal(key, last[1]) {
			return nil
		}
		last = [2][]byte{chain, key}
		pair, err := tls.X509KeyPair(chain, key)
		if err = cmp.Or(chainErr, keyErr, err); err == nil {
			current = &pair
		}
		return err
	}
	return func() *tls.Certificate {
		mutex.Lock()
		defer mutex.Unlock()
		if err := refresh(); err != nil {
			logger.Warn("cannot read the new certificate, so the old one serves", "error", err)
		}
		return current
	}, refresh()
}

// The files of a certificate that pail has made. Clients may be given the first.
const (
	File    = "tls.crt"
	keyFile = "tls.key"
)

const lifetime = 10 * 365 * 24 * time.Hour

// Own returns the self-signed certificate in a folder, and makes one for some hosts if there is none that is valid.
// With no folder, it lasts until the process ends.
func Own(folder string, hosts []string, logger *slog.Logger) (Source, error) {
	chainPath, keyPath := filepath.Join(folder, File), filepath.Join(folder, keyFile)
	if folder != "" {
		if kept, err := FromFiles(chainPath, keyPath, logger); err == nil && time.Now().Before(kept().Leaf.NotAfter) {
			return kept, nil
		}
	}
	chain, key, err := selfSigned(hosts)
	if err != nil {
		return nil, err
	}
	if folder == "" {
		pair, err := tls.X509KeyPair(chain, key)
		return func() *tls.Certificate { return &pair }, err
	}
	// After a crash between the two they are no pair, so the next start makes both again.
	if err := errors.Join(os.WriteFile(keyPath, key, 0o600), os.WriteFile(chainPath, chain, 0o644)); err != nil {
		return nil, err
	}
	return FromFiles(chainPath, keyPath, logger)
}

// selfSigned returns a new certificate and its key, in PEM. The first host is its common name.
func selfSigned(hosts []string) (chain, key []byte, _ error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: hosts[0]}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip == nil {
			template.DNSNames = append(template.DNSNames, host)
		} else if !ip.IsUnspecified() {
			template.IPAddresses = append(template.IPAddresses, ip)
		}
	}
	chain, chainErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		errors.Join(chainErr, keyErr)
}
