package metrics

import (
	"net/http"

	"github.com/pail/pail/metrics/internal/page"
)

// What the query page asks of an engine.
type (
	Engine   = page.Engine
	Relation = page.Relation
)

// Page serves the query page, which shows every user's SQL: guard it.
func (s *Server) Page() http.Handler { return page.Handler(s.engine) }
