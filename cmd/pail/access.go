package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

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

// guard asks for an admin's login, if there are users, before all but what monitors poll.
func (a access) guard(next http.Handler) http.Handler {
	if a.users == "" {
		return next
	}
	mux := http.NewServeMux()
	for _, open := range [...]string{"/metrics", "/healthz", "/readyz"} {
		mux.Handle(open, next)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		name, password, given := r.BasicAuth()
		if user, err := a.users.Find(name); !given || err != nil || !user.HasPassword(password) || !user.Admin {
			w.Header().Set("WWW-Authenticate", `Basic realm="pail", charset="UTF-8"`)
			http.Error(w, "an admin's login is required", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	return mux
}
