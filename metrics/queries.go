package metrics

import (
	"net/http"

	"github.com/pail/pail/metrics/internal/history"
	"github.com/pail/pail/metrics/internal/page"
)

// What the query page is told by an engine.
type (
	Query   = history.Query
	Catalog = page.Catalog
	Entry   = page.Entry
)

// Track shows a query on the page. The caller ends it, once.
func (s *Server) Track(q Query) (end func(error)) { return s.history.Begin(q) }

// Page serves the query page, which shows every user's SQL: guard it.
func (s *Server) Page() http.Handler {
	mux := http.NewServeMux()
	page.Page{History: &s.history, Catalog: s.catalog}.Register(mux)
	return mux
}

// Progress is how much of its tables the oldest running query has read, from 0 to 1.
func (s *Server) Progress() (share float64, running bool) {
	if records := s.history.Running(); len(records) > 0 {
		return records[0].Progress, true
	}
	return 0, false
}
