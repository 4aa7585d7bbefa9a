// Package advisor finds the materialized views that would have made the history's queries quicker.
//
// It proposes a view, and then plans the queries again as if the view existed. So it only advises a view that the planner
// would use, for tables as they are now. It reads no rows, and the time that it promises is an estimate from earlier runs.
package advisor

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/planner"
)

// Setting is the environment in which the queries of one shape are planned.
type Setting struct {
	Environment parser.Environment
	// Options gives the planner's, with the existing views of the tables that have been bound so far.
	Options func() planner.Options
}

// Enter runs some work under a shape's search path and time zone.
type Enter func(s *Shape, work func(Setting)) error

// view is one that is advised.
type view struct {
	// name is only a suggestion, since it may be taken.
	name, options, query string
}

// finding is views that together would have sped up a shape.
type finding struct {
	history.Advice
	views    []view
	timeZone string
}

// Advise returns advice for some shapes, starting with what would have saved the most time. taken reports whether a
// relation has a name, and if that is a materialized view, its query.
func Advise(ctx context.Context, shapes []*Shape, enter Enter, taken func(name string) (query string, ok bool)) []history.Advice {
	var (
		findings []finding
		joins    joinSurvey
	)
	// A shape that can no longer be planned, as when its table is gone, gets no advice.
	try := func(s *Shape, work func(*trial)) {
		var err error
		defer sqlerr.Recover(&err)
		if ctx.Err() == nil {
			err = enter(s, func(setting Setting) { work(newTrial(setting)) })
		}
	}
	for _, s := range shapes {
		try(s, func(t *trial) {
			joins.add(t, s)
			findings = addFinding(findings, cmp.Or(preaggregate(t, s), preaggregate(t, s.commonest())))
		})
	}
	for _, j := range joins {
		for _, s := range j.shapes {
			try(s, func(t *trial) { findings = addFinding(findings, j.rebucket(t, s)) })
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.Saved, a.Saved) })
	var advice []history.Advice
	names := namer{taken: taken, given: map[string]view{}}
	for _, f := range findings {
		if f.SQL = names.script(f); f.SQL != "" {
			advice = append(advice, f.Advice)
		}
	}
	return advice
}

// addFinding adds up the findings that have the same views. f may be nil.
func addFinding(findings []finding, f *finding) []finding {
	if f == nil {
		return findings
	}
	at := slices.IndexFunc(findings, func(other finding) bool { return slices.Equal(other.views, f.views) && other.timeZone == f.timeZone })
	if at < 0 {
		return append(findings, *f)
	}
	sum := &findings[at]
	sum.Statements, sum.Took, sum.Saved = sum.Statements+f.Statements, sum.Took+f.Took, sum.Saved+f.Saved
	return findings
}

// namer gives views names that neither a relation nor another view of the advice has.
type namer struct {
	taken func(string) (string, bool)
	given map[string]view
}

// script returns the SQL that makes a finding's views. It leaves out one that exists, and that must then be stale or empty.
func (n namer) script(f finding) string {
	var statements []string
	for _, v := range f.views {
		if name, exists := n.name(v); !exists {
			statements = append(statements, "CREATE MATERIALIZED VIEW IF NOT EXISTS "+textual.QuoteIdentifier(name)+"\nWITH ("+v.options+") AS\n"+v.query+";")
		}
	}
	// A view of days or hours serves only the queries of the time zone in which it was made.
	if len(statements) > 0 && f.timeZone != "" && f.timeZone != "UTC" {
		statements = slices.Insert(statements, 0, "SET TimeZone = "+textual.QuoteLiteral(f.timeZone)+";")
	}
	return strings.Join(statements, "\n\n")
}

func (n namer) name(v view) (name string, exists bool) {
	const longest = 56
	base := strings.ToValidUTF8(v.name[:min(len(v.name), longest)], "")
	for i := 1; ; i++ {
		if name = base; i > 1 {
			name += "_" + strconv.Itoa(i)
		}
		query, taken := n.taken(name)
		if other, given := n.given[name]; taken && query == v.query || !taken && (!given || other == v) {
			n.given[name] = v
			return name, taken
		}
	}
}

const refreshOption = statement.RefreshEvery + " = '5 min'"
