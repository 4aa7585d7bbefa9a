package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pail/pail/cmd/pail/internal/certificate"
	"github.com/pail/pail/internal/users"
)

// access is who may connect, and how. Its zero value trusts everyone, on loopback addresses only.
type access struct {
	users      users.File
	requireTLS users.TLSRule
	// certificate is nil if TLS is not offered.
	certificate certificate.Source
	throttle    *users.Throttle
}

func (o *serveOptions) access() (a access, err error) {
	a.requireTLS, a.throttle = o.requireTLS, &users.Throttle{}
	if a.users = users.File(o.users); a.users != "" {
		switch all, err := a.users.Read(); {
		case err != nil:
			return a, fmt.Errorf("--users: %w", err)
		case len(all) == 0:
			return a, fmt.Errorf("--users: %s lists no one: run pail user add", a.users)
		}
	}
	if (o.tlsCert == "") != (o.tlsKey == "") {
		return a, errors.New("--tls-cert and --tls-key must be given together")
	}
	if o.tlsCert != "" {
		if a.certificate, err = certificate.FromFiles(o.tlsCert, o.tlsKey, slog.Default()); err != nil {
			return a, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	return a, nil
}

// address returns where to listen, if that is allowed.
func (a access) address(ctx context.Context, flag, address string) (string, error) {
	if a.users != "" {
		return address, nil
	}
	return loopbackAddress(ctx, flag, address)
}

// ensureCertificate makes one if none is given and some client will need TLS. It follows the opening of the data directory.
func (s *server) ensureCertificate(ctx context.Context) (err error) {
	_, beyondLoopback := loopbackAddress(ctx, "--listen", s.listen)
	if s.certificate != nil || s.requireTLS != users.TLSAlways && beyondLoopback == nil && s.https == "" {
		return nil
	}
	name, _ := os.Hostname()
	hosts := []string{name, "localhost", "127.0.0.1", "::1"}
	for _, address := range []string{s.listen, s.https} {
		if host, _, _ := net.SplitHostPort(address); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
	if s.certificate, err = certificate.Own(s.dataDir, hosts, slog.Default()); err != nil {
		return fmt.Errorf("making a certificate for TLS: %w", err)
	}
	if s.dataDir != "" {
		s.ownCertificate = filepath.Join(s.dataDir, certificate.File)
	}
	return nil
}

// guard asks for a superuser's login. Without users it checks the Host header instead, against DNS rebinding.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch client, _ := netip.ParseAddrPort(r.RemoteAddr); {
		case s.users == "" && !isOwnHost(r.Host, s.httpNames):
			http.Error(w, "without --users, this page answers only to localhost and loopback addresses", http.StatusForbidden)
		case s.users == "":
			next.ServeHTTP(w, r)
		case r.TLS == nil && s.requireTLS.Requires(client.Addr()): // no challenge, so that a browser sends no password
			http.Error(w, "this page takes a password only over TLS: use the address of --https, or start pail with --require-tls off",
				http.StatusForbidden)
		case !s.isSuperuser(r, client.Addr()):
			w.Header().Set("WWW-Authenticate", `Basic realm="pail", charset="UTF-8"`)
			http.Error(w, "an admin's login is required", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *server) isSuperuser(r *http.Request, client netip.Addr) bool {
	name, password, given := r.BasicAuth()
	if !given {
		return false
	}
	account, err := s.engine.Account(name)
	passed := err == nil && s.throttle.Try(r.Context(), client, func() bool {
		// A role can set its own verifier with any number of iterations, so checking one that cannot pass anyway could waste CPU.
		if !account.Superuser {
			account.Verifier = users.Decoy(nil, name)
		}
		return users.Matches(account.Verifier, password)
	})
	if !passed {
		slog.WarnContext(r.Context(), "password authentication failed", "user", name, "client", r.RemoteAddr)
	}
	return passed
}

func isOwnHost(host string, ownNames []string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || slices.ContainsFunc(append([]string{"localhost"}, ownNames...), func(own string) bool {
		return own != "" && strings.EqualFold(name, own)
	})
}
