package system

import (
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
)

// refreshesText defines pail.materialized_views.
const refreshesText = `materialized_views 13020 view
  schemaname:name matviewname:name refresh_every:interval last_refresh:timestamptz last_duration:interval last_kind:text
  last_failure:timestamptz last_sqlstate:text last_error:text
`

// RefreshFailure is the error of a refresh in the background, which none has followed that succeeded.
type RefreshFailure struct {
	At                time.Time
	SQLState, Message string
}

func materializedSummary(r *relation, out *rows) {
	if m := r.Materialized; m != nil {
		out.add().text("schemaname", r.schema.name).text("matviewname", r.name.Name).text("matviewowner", r.owner()).
			bool("hasindexes", len(r.Constraints.Indexes) > 0).bool("ispopulated", m.Last != nil).text("definition", r.Definition())
	}
}

func refreshes(r *relation, out *rows) {
	m := r.Materialized
	if m == nil {
		return
	}
	out.add().text("schemaname", r.schema.name).text("matviewname", r.name.Name)
	if m.Every > 0 {
		out.set("refresh_every", intervalOf(m.Every))
	}
	if m.Last != nil {
		out.time("last_refresh", m.Last.At).set("last_duration", intervalOf(m.Last.Took)).text("last_kind", string(m.Last.Kind))
	}
	if failure := r.view.Server.RefreshFailure(r.ID); failure != nil && (m.Last == nil || failure.At.After(m.Last.At)) {
		// The message may quote a row that only the owner can see.
		out.time("last_failure", failure.At).text("last_sqlstate", failure.SQLState).optional("last_error", choose(r.owned(), failure.Message, ""))
	}
}

func intervalOf(d time.Duration) types.Value {
	return types.Value{Interval: datetime.Interval{Micros: d.Microseconds()}}
}
