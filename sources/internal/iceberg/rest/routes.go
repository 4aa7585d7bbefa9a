package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

// endpoint is a call of the REST specification, spelled as a catalog lists those that it offers.
type endpoint string

const (
	loadNamespace endpoint = "GET /v1/{prefix}/namespaces/{namespace}"
	listTables    endpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables"
	loadTable     endpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"
	updateTable   endpoint = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}"
)

// mayVend reports whether the call loads or creates a table, or fetches its credentials.
func (e endpoint) mayVend() bool {
	return e == loadTable || e == loadCredentials || e == createTable
}

var errNotOffered = errors.New("the catalog does not offer that")

// routes are how a catalog has said that it is to be called.
type routes struct {
	// The prefix, and the separator of a namespace's levels, are parts of a URL as they are.
	uri, prefix, separator string
	// offered is empty if the catalog does not say.
	offered []endpoint
}

// connect fetches the catalog's configuration, once. The server's options come between its defaults and its overrides.
func (c *client) connect(ctx context.Context) (*routes, error) {
	connected, err := c.routes.Get(ctx, func() (*routes, error) {
		var config struct {
			Defaults, Overrides map[string]string
			Endpoints           []endpoint
		}
		target := strings.TrimSuffix(c.uri, "/") + "/v1/config"
		if c.warehouse != "" {
			target += "?warehouse=" + url.QueryEscape(c.warehouse)
		}
		answer, err := c.send(ctx, http.MethodGet, target, nil)
		if err == nil {
			err = json.Unmarshal(answer, &config)
		}
		set := map[string]string{}
		maps.Copy(set, config.Defaults)
		set["uri"], set["prefix"] = c.uri, cmp.Or(c.prefix, set["prefix"])
		maps.Copy(set, config.Overrides)
		return &routes{set["uri"], set["prefix"], cmp.Or(set["namespace-separator"], "%1F"), config.Endpoints}, err
	})
	return connected, c.failure(ctx, "reach", err)
}

func levels(namespace string) []string { return strings.Split(namespace, ".") }

// locate returns the method and the URL of a call. A name that a path would not keep as one name is that of nothing.
func (r *routes) locate(e endpoint, namespace, table string) (method, target string, _ error) {
	if len(r.offered) > 0 && !slices.Contains(r.offered, e) {
		return "", "", errNotOffered
	}
	method, pattern, _ := strings.Cut(string(e), " ")
	escaped := levels(namespace)
	for i, level := range escaped {
		if escaped[i] = url.PathEscape(level); level == "" || strings.Contains(escaped[i], r.separator) {
			return "", "", refusal{http.StatusNotFound, "NoSuchNamespaceException"}
		}
	}
	if strings.HasSuffix(pattern, "{table}") && slices.Contains([]string{"", ".", ".."}, table) {
		return "", "", refusal{http.StatusNotFound, "NoSuchTableException"}
	}
	path := strings.NewReplacer("{prefix}", r.prefix, "{namespace}", strings.Join(escaped, r.separator), "{table}", url.PathEscape(table)).Replace(pattern)
	target, err := url.JoinPath(r.uri, path)
	return method, target, err
}

// call returns the answer of an endpoint.
func (c *client) call(ctx context.Context, r *routes, e endpoint, namespace, table string, body []byte) ([]byte, error) {
	method, target, err := r.locate(e, namespace, table)
	if err != nil {
		return nil, err
	}
	if e.mayVend() {
		return c.sendForFiles(ctx, method, target, body)
	}
	return c.send(ctx, method, target, body)
}

// list returns the names of a namespace's tables.
func (c *client) list(ctx context.Context, namespace string) (names []string, err error) {
	r, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	// Some catalogs list no tables in a namespace that they do not have.
	if _, err := c.call(ctx, r, loadNamespace, namespace, "", nil); isAbsent(err) {
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, "namespace %q does not exist on server %q", namespace, c.server)
	}
	method, target, err := r.locate(listTables, namespace, "")
	for query := ""; err == nil; {
		var page struct {
			Identifiers []identifier
			Next        string `json:"next-page-token"`
		}
		var answer []byte
		if answer, err = c.send(ctx, method, target+query, nil); err == nil {
			err = json.Unmarshal(answer, &page)
		}
		for _, table := range page.Identifiers {
			names = append(names, table.Name)
		}
		query = "?pageToken=" + url.QueryEscape(page.Next)
		if page.Next == "" {
			break
		}
	}
	return names, c.failure(ctx, fmt.Sprintf("list namespace %q of", namespace), err)
}
