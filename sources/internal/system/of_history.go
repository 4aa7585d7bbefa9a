package system

import (
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/history"
)

// historyText defines pail.query_history, as the files of the two system schemas define their relations.
const historyText = `query_history 13003 view
  started:timestamptz usename:name client_addr:text application_name:text query:text duration:interval sqlstate:text
  rows:int8 scanned_bytes:int8 merges:int8 declines:int8 shuffles_skipped:int8
`

// adviceText defines pail.advice.
const adviceText = `advice 13021 view
  kind:text description:text sql:text example:text statements:int8 time_taken:interval time_saved:interval
`

// visibleEntries passes the user's own statements, or everyone's if the user may see all.
func visibleEntries(v *View) func(*history.Entry) bool {
	user := v.Access.Current()
	seesAll := user.Has(authz.ReadAllStats)
	return func(e *history.Entry) bool { return seesAll || e.UserKey == user.Key }
}

// queryHistory leaves out the statements that the user may not see before any expression can meet them.
func queryHistory(v *View) (parts []part) {
	visible := visibleEntries(v)
	for _, segment := range v.Server.History() {
		parts = append(parts, part{estimate: segment.Estimate(), fill: func(out *rows) {
			for e := range segment.Entries() {
				if visible(e) {
					historyRow(e, out.add())
				}
			}
		}})
	}
	return parts
}

func advice(v *View) []part {
	const usualRows = 10
	visible := visibleEntries(v)
	return []part{{estimate: usualRows, fill: func(out *rows) {
		var all []history.Advice
		all, out.err = v.Server.Advice(out.ctx, visible)
		for _, a := range all {
			out.add().text("kind", string(a.Kind)).text("description", a.Description).text("sql", a.SQL).text("example", a.Example).
				int("statements", int(a.Statements)).set("time_taken", intervalOf(a.Took)).set("time_saved", intervalOf(a.Saved))
		}
	}}}
}

func historyRow(e *history.Entry, out *rows) {
	out.time("started", e.Started).text("usename", e.User).optional("client_addr", e.Client).text("application_name", e.Application).
		text("query", e.Query).set("duration", intervalOf(e.Duration)).
		text("sqlstate", e.SQLState).int("rows", int(e.Rows)).int("scanned_bytes", int(e.ScannedBytes)).
		int("merges", int(e.Merges)).int("declines", int(e.Declines)).int("shuffles_skipped", int(e.ShufflesSkipped))
}
