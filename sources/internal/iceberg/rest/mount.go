package rest

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/parallel"
)

const (
	listNamespaces endpoint = "GET /v1/{prefix}/namespaces"
	// namespacesAtOnce is how many are asked for their children side by side.
	namespacesAtOnce = 8
)

// Databases implements connector.Browser. A nested namespace has the names of its levels, with dots between them.
func (s *session) Databases(st *connector.Statement) ([]string, error) {
	r, err := s.client.connect(st.Context)
	if err != nil {
		return nil, err
	}
	level, err := s.client.namespaces(st.Context, r, nil)
	var names []string
	for err == nil && len(level) > 0 {
		children := make([][][]string, len(level))
		err = parallel.Try(st.Context, namespacesAtOnce, len(level), func(ctx context.Context, i int) (err error) {
			// A catalog with only one level may refuse the question.
			if children[i], err = s.client.namespaces(ctx, r, level[i]); refusalIn(err).status/100 == 4 {
				return nil
			}
			return err
		})
		for _, namespace := range level {
			names = append(names, strings.Join(namespace, "."))
		}
		level = slices.Concat(children...)
	}
	return names, s.client.failure(st.Context, "list the namespaces of", err)
}

// namespaces returns those directly under a parent, which is nil for the top level.
func (c *client) namespaces(ctx context.Context, r *routes, parent []string) (found [][]string, _ error) {
	method, target, err := r.locate(listNamespaces, "any", "")
	query := url.Values{}
	if separator, _ := url.PathUnescape(r.separator); parent != nil {
		query.Set("parent", strings.Join(parent, separator))
	}
	for err == nil {
		var page struct {
			Namespaces [][]string
			Next       string `json:"next-page-token"`
		}
		var answer []byte
		if answer, err = c.send(ctx, method, strings.TrimSuffix(target+"?"+query.Encode(), "?"), nil); err == nil {
			err = json.Unmarshal(answer, &page)
		}
		for _, namespace := range page.Namespaces {
			if len(namespace) == len(parent)+1 && slices.Equal(namespace[:len(parent)], parent) { // some catalogs ignore the parent
				found = append(found, namespace)
			}
		}
		query.Set("pageToken", page.Next)
		if page.Next == "" {
			break
		}
	}
	return found, err
}

// Tables implements connector.Browser.
func (s *session) Tables(st *connector.Statement, namespace string) ([]string, error) {
	return s.client.list(st.Context, namespace)
}

// HasTable implements connector.Browser.
func (s *session) HasTable(st *connector.Statement, namespace, name string) (bool, error) {
	_, err := s.snapshot(st, &catalog.Relation{Options: connector.RemoteName(namespace, name)})
	if sqlerr.Is(err, sqlerr.UndefinedTable) {
		return false, nil
	}
	return err == nil, err
}
