package history

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
)

// A report has at most maxDecisions, and maxTextBytes in each of their details and of its error's texts.
const (
	maxDecisions = 500
	maxTextBytes = 2 << 10
)

// Report is what the query page shows of one statement, beyond its row in the list.
type Report struct {
	Error *sqlerr.Error `json:",omitzero"`
	// Plan is nil if the statement ran none, or if PlanDropped is set.
	Plan        *explain.Step       `json:",omitzero"`
	PlanDropped bool                `json:",omitzero"`
	Decisions   []physical.Decision `json:",omitzero"`
	PeakMemory  int64               `json:",omitzero"`
	// Progress is the share of its tables' rows that a running statement has read, from 0 to 1.
	Progress float64 `json:"-"`
}

// SetPlan describes a plan. The report then holds nothing of the plan or its tables.
func (r *Report) SetPlan(p *physical.Plan, options explain.Options) {
	r.Plan, r.Decisions = new(explain.Tree(p, options)), slices.Clone(p.Decisions[:min(len(p.Decisions), maxDecisions)])
	for i, d := range r.Decisions {
		r.Decisions[i].After, r.Decisions[i].Detail = nil, explain.Shorten(d.Detail, maxTextBytes)
	}
}

// SetError records why the statement failed.
func (r *Report) SetError(e *sqlerr.Error) {
	r.Error = &sqlerr.Error{
		Code: e.Code, Message: explain.Shorten(e.Message, maxTextBytes),
		Detail: explain.Shorten(e.Detail, maxTextBytes), Hint: explain.Shorten(e.Hint, maxTextBytes),
	}
}

// Report returns the entry's report, which may be empty.
func (e *Entry) Report() (r Report) {
	if e.Unsaved != nil {
		return *e.Unsaved
	}
	_ = json.Unmarshal([]byte(e.savedReport), &r) // an entry with nothing to report has no JSON
	return r
}

// WithoutReport returns a copy that takes little memory.
func (e *Entry) WithoutReport() Entry {
	bare := *e
	bare.Unsaved, bare.savedReport = nil, ""
	return bare
}

// Redact takes the secrets out of an entry that has not been saved. If its SQL then lacks some values, because they were
// secrets or parameters, the error and the plan are not to show them either.
func (e *Entry) Redact(withoutSecrets func(sql string) string) {
	e.Query = withoutSecrets(e.Query)
	r := e.Unsaved
	if r == nil || !strings.Contains(e.Query, "'?'") && !strings.HasSuffix(e.Query, "...") && !hasParameter(e.Query) {
		return
	}
	if r.Error != nil {
		r.Error.Message, r.Error.Hint, r.Error.Detail = quotingOnly(e.Query, r.Error.Message), quotingOnly(e.Query, r.Error.Hint), ""
	}
	if r.Plan != nil {
		r.Plan.Walk(hideConstants)
	}
}

// quotingOnly returns a message as it is if all that it quotes is in the SQL, and otherwise without its quotations.
func quotingOnly(sql, message string) string {
	parts := strings.Split(message, `"`)
	safe := len(parts)%2 == 1
	for i := 1; i < len(parts)-1; i += 2 {
		// A quotation that a word follows at once is part of a value that holds quotes.
		ends := parts[i+1] == "" || !isWordByte(parts[i+1][0])
		safe = safe && ends && strings.Contains(strings.ToLower(sql), strings.ToLower(parts[i]))
	}
	switch {
	case safe:
		return message
	case len(parts)%2 == 0: // it was cut, or a value holds a quote
		return parts[0] + `"?"`
	}
	return parts[0] + `"?"` + parts[len(parts)-1]
}

func hideConstants(s *explain.Step) {
	// Other servers quote strings in ways of their own.
	s.Details = slices.DeleteFunc(s.Details, func(d explain.Detail) bool { return d.Label == "Remote SQL" })
	for i, detail := range s.Details {
		if detail.Label != "Files" && detail.Label != "Partitioning" {
			s.Details[i].Text = withoutConstants(detail.Text)
		}
	}
}

// saveReport encodes the report in at most about so many bytes, leaving out its plan if it must.
func (e *Entry) saveReport(room int) {
	r := e.Unsaved
	if r == nil {
		return
	}
	encoded, err := json.Marshal(r)
	if err != nil || len(encoded) > room {
		encoded, _ = json.Marshal(Report{Error: r.Error, PlanDropped: r.Plan != nil, PeakMemory: r.PeakMemory}) // which has no float to fail on
	}
	e.savedReport, e.Unsaved = string(encoded), nil
}
