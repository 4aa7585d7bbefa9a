package system

import (
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/types"
)

// historyText defines pail.query_history, as the files of the two system schemas define their relations.
const historyText = `query_history 13003 view
  started:timestamptz usename:name client_addr:text application_name:text query:text duration:interval sqlstate:text
  rows:int8 scanned_bytes:int8 merges:int8 declines:int8 shuffles_skipped:int8
`

// queryHistory leaves out the statements of others before any expression can meet them, unless the user may see all.
func queryHistory(v *View) (parts []part) {
	user := v.Access.Current()
	seesAll := user.Has(authz.ReadAllStats)
	for _, segment := range v.Server.History() {
		parts = append(parts, part{estimate: segment.Estimate(), fill: func(out *rows) {
			for e := range segment.Entries() {
				if seesAll || e.UserKey == user.Key {
					historyRow(e, out.add())
				}
			}
		}})
	}
	return parts
}

func historyRow(e *history.Entry, out *rows) {
	out.time("started", e.Started).text("usename", e.User).optional("client_addr", e.Client).text("application_name", e.Application).
		text("query", e.Query).set("duration", types.Value{Interval: datetime.Interval{Micros: e.Duration.Microseconds()}}).
		text("sqlstate", e.SQLState).int("rows", int(e.Rows)).int("scanned_bytes", int(e.ScannedBytes)).
		int("merges", int(e.Merges)).int("declines", int(e.Declines)).int("shuffles_skipped", int(e.ShufflesSkipped))
}
