// Package connect is a client of Spark Connect: the few calls that running SQL on files takes.
package connect

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

const defaultPort = "15002"

// Endpoint is a server, and how to log in to it.
type Endpoint struct {
	address     string
	user, token string
	secure      bool
	// Loopback is set if the server is on this machine.
	Loopback bool
}

// ParseEndpoint reads sc://host:port/;name=value;... Its errors quote nothing, as any part may be a misplaced token.
func ParseEndpoint(text string) (*Endpoint, error) {
	base, parameters, _ := strings.Cut(text, ";")
	u, err := url.Parse(strings.TrimSuffix(base, "/"))
	if err != nil || u.Hostname() == "" || *u != (url.URL{Scheme: "sc", Host: u.Host}) {
		return nil, errors.New("a Spark Connect URL has the form sc://host:port/;name=value")
	}
	e := &Endpoint{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)), user: "pail"}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		name, escaped, _ := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		switch name {
		case "token":
			e.token = value
		case "user_id":
			e.user = value
		case "use_ssl":
			e.secure, err = strconv.ParseBool(value)
		default:
			return nil, errors.New("the parameters of a Spark Connect URL are token, use_ssl and user_id")
		}
		if err != nil || value == "" {
			return nil, errors.New("a Spark Connect URL has an invalid " + name)
		}
	}
	// A token never leaves the machine in the clear.
	e.Loopback = u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	e.secure = e.secure || e.token != "" && !e.Loopback
	return e, nil
}

// String is the host and port.
func (e *Endpoint) String() string { return e.address }

func (e *Endpoint) transport() credentials.TransportCredentials {
	if e.secure {
		return credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	return insecure.NewCredentials()
}
