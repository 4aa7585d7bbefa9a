package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/pail/pail/internal/users"
)

// access is who may connect, and how. Its zero value trusts everyone, on loopback addresses only.
type access struct {
	users       users.File
	certificate *tls.Certificate
}

func (o *serveOptions) access() (a access, _ error) {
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
		certificate, err := tls.LoadX509KeyPair(o.tlsCert, o.tlsKey)
		if err != nil {
			return a, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		a.certificate = &certificate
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

// guard asks for an admin's login. Without users it checks the Host, since any web site can point a name of its own at loopback.
func (a access) guard(next http.Handler, ownName string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case a.users == "" && !isOwnHost(r.Host, ownName):
			http.Error(w, "without --users, this page answers only to localhost and loopback addresses", http.StatusForbidden)
		case a.users != "" && !a.isAdmin(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="pail", charset="UTF-8"`)
			http.Error(w, "an admin's login is required", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a access) isAdmin(r *http.Request) bool {
	name, password, given := r.BasicAuth()
	user, err := a.users.Find(name)
	return given && err == nil && user.HasPassword(password) && user.Admin
}

func isOwnHost(host, ownName string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost") || strings.EqualFold(name, ownName)
}
