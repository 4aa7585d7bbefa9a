package page

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/pail/pail/internal/history"
)

// statementView is the page of one statement.
type statementView struct {
	history.Entry
	Report    history.Report
	Running   bool
	Shape     string
	Decisions []decisionGroup
	// Plan is nil if the report has none.
	Plan *planView
}

func (p page) query(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.ParseInt(r.FormValue("id"), 10, 64)
	e, running := p.find(id)
	if e == nil {
		render(w, http.StatusNotFound, "problem", "That statement is not in the history.")
		return
	}
	view := statementView{Entry: *e, Report: e.Report(), Running: running, Shape: history.ShapeKey(e.Query)}
	if view.Decisions = groupDecisions(view.Report.Decisions); view.Report.Plan != nil {
		view.Plan = layOut(view.Report.Plan)
	}
	render(w, http.StatusOK, "query", &view)
}

// find looks among the running statements first, since one is added to the history before it stops running.
func (p page) find(id int64) (_ *history.Entry, running bool) {
	for _, e := range p.engine.Running(id) {
		if e.ID == id {
			return &e, true
		}
	}
	for _, segment := range slices.Backward(p.engine.History().Segments()) {
		for e := range segment.Entries() {
			if e.ID == id {
				return e, false
			}
		}
	}
	return nil, false
}
