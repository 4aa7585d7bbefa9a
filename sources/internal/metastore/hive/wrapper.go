// Package hive is the foreign-data wrapper of the Hive Metastore, versions 2 to 4. It speaks binary Thrift, with or without TLS.
package hive

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/metastore"
	"github.com/pail/pail/sources/internal/network"
)

const defaultPort = "9083"

var optionNames = map[connector.Object][]string{
	connector.ServerObject: {"uri", "tls", network.TrustOption, "timeout", connector.StorageOption},
	connector.TableObject:  metastore.TableOptions,
}

// Wrapper implements connector.Wrapper.
type Wrapper struct {
	statistics metastore.Statistics

	mu      sync.Mutex
	clients map[string]*client
}

// NewWrapper returns one that has no connection yet.
func NewWrapper() *Wrapper {
	return &Wrapper{statistics: metastore.NewStatistics(), clients: map[string]*client{}}
}

// target is a server's options.
type target struct {
	server string
	// addresses has a host and port for each of the metastore's instances, between commas.
	addresses   string
	tls         bool
	authorities string
	patience    time.Duration
}

func parseTarget(server string, options connector.Options) (t target, err error) {
	t = target{server: server, authorities: options.Value(network.TrustOption), patience: network.Patience}
	if t.addresses, err = parseURIs(options.Value("uri")); err != nil {
		return t, err
	}
	secure, err := format.ParseBool(statement.Option{Name: "tls", Value: cmp.Or(options.Value("tls"), strconv.FormatBool(t.authorities != ""))})
	if err != nil {
		return t, err
	}
	if t.tls = *secure; !t.tls && t.authorities != "" {
		return t, sqlerr.New(sqlerr.InvalidParameterValue, `option %q needs the option "tls" to be true`, network.TrustOption)
	}
	if text := options.Value("timeout"); text != "" {
		const hour = 3600
		seconds, err := strconv.Atoi(text)
		t.patience = time.Duration(seconds) * time.Second
		if err != nil || seconds < 1 || seconds > hour {
			return t, format.Invalid(statement.Option{Name: "timeout", Value: text}, "a number of seconds from 1 to 3600")
		}
	}
	return t, nil
}

// parseURIs reads a list such as Hive's own hive.metastore.uris. Its error does not repeat the text, which might hold a password.
func parseURIs(list string) (string, error) {
	var addresses []string
	for text := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err == nil && strings.HasPrefix(u.Scheme, "http") {
			return "", sqlerr.Unsupported("a metastore over HTTP")
		}
		if err != nil || u.Scheme != "thrift" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `option "uri" must be such as 'thrift://host:9083', or several between commas`)
		}
		addresses = append(addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)))
	}
	return strings.Join(addresses, ","), nil
}

// Check implements connector.Wrapper.
func (*Wrapper) Check(object connector.Object, options connector.Options) error {
	err := options.Among(optionNames[object]...)
	if err == nil && object == connector.ServerObject {
		_, err = parseTarget("", options)
	}
	return err
}

// Declare implements connector.Declarer.
func (*Wrapper) Declare(_ *connector.Statement, r *catalog.Relation) error {
	return metastore.Declare(r)
}

// Connect implements connector.Connector. All users share a server's connections, as a metastore has no login.
func (w *Wrapper) Connect(server connector.Server) (connector.Session, error) {
	t, err := parseTarget(server.Name, server.Options)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.clients[t.server]
	if c == nil || c.target != t {
		if c != nil {
			c.close()
		}
		c = &client{newPool(t)}
		w.clients[t.server] = c
	}
	return metastore.NewSession(server, c, w.statistics), nil
}

// Close implements connector.Connector.
func (w *Wrapper) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.clients {
		c.close()
	}
}
