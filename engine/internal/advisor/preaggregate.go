package advisor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser"
)

const (
	// leastCalls is how often a shape must have been seen.
	leastCalls = 3
	// mostKept is the share of its tables' rows above which a view is not worth keeping.
	mostKept = 0.5
)

var microsIn = map[string]float64{"day": datetime.MicrosPerDay, "hour": datetime.MicrosPerHour}

// rollup is a proposal that the planner would use. kept estimates the view's rows, and read those of its tables.
type rollup struct {
	parser.Rollup
	kept, read float64
}

// preaggregate returns the views that would answer a shape's aggregates, or nil.
func preaggregate(t *trial, s *Shape) *finding {
	if s.calls < leastCalls {
		return nil
	}
	today := t.plan(s.samples[0].sql)
	if today == nil || slices.ContainsFunc(today.Decisions, func(d physical.Decision) bool { return d.Kind == physical.ViewUsed && d.Reason == physical.RolledUp }) {
		return nil
	}
	f := &finding{Advice: history.Advice{Kind: history.Preaggregate, Example: s.samples[0].sql, Statements: s.calls, Took: s.took}, timeZone: s.TimeZone}
	var kept, read float64
	var unit string
	for _, alternatives := range parser.ProposeRollups(s.texts(), t.qualify) {
		best := bestRollup(t, s, alternatives)
		if best == nil {
			continue
		}
		if v := (view{best.Name, refreshOption, best.SQL}); !slices.Contains(f.views, v) {
			f.views = append(f.views, v)
		}
		kept, read = kept+best.kept, read+best.read
		for _, key := range best.Added {
			unit = max(unit, key.Unit)
		}
	}
	if f.views == nil {
		return nil
	}
	avoidable := (read - kept) / max(rowsRead(today), read)
	f.Saved, f.Description = s.timeIn(func(*explain.Step) float64 { return avoidable }), "Keep the groups that these queries aggregate."
	if unit != "" {
		f.Description += fmt.Sprintf(" The view serves the ranges of time that cover whole %ss.", unit)
	}
	return f
}

// bestRollup returns the smallest of some views that would each serve all the shape's samples, or nil.
func bestRollup(t *trial, s *Shape, alternatives []parser.Rollup) (best *rollup) {
	for _, proposal := range alternatives {
		definition := t.plan(proposal.SQL)
		if definition == nil {
			continue
		}
		r := rollup{proposal, groupsOf(proposal, definition, s), rowsRead(definition)}
		if r.kept > mostKept*r.read || best != nil && r.kept >= best.kept {
			continue
		}
		v, ok := t.hypotheticalView(proposal.SQL, hypotheticalTable{})
		if ok && !slices.ContainsFunc(s.samples, func(own *sample) bool { return !reads(t.plan(own.sql, v), v) }) {
			best = &r
		}
	}
	return best
}

// groupsOf estimates a view's rows. The planner takes a computed key to have as many values as its column, so the groups
// that the queries were seen to have are a better start.
func groupsOf(proposal parser.Rollup, definition *physical.Plan, s *Shape) float64 {
	groups := 1.0
	s.eachStep(func(step *explain.Step) {
		if keys := step.Detail("Group Key"); keys != "" && strings.Count(keys, ", ")+1 == proposal.OwnKeys {
			groups = max(groups, float64(step.Rows))
		}
	})
	for _, key := range proposal.Added {
		groups *= valuesOf(definition, key.Column, key.Unit)
	}
	return min(groups, definition.Root.Estimate.Rows)
}

// valuesOf estimates the distinct values of a column that a plan reads or, given a unit, its days or hours.
func valuesOf(p *physical.Plan, column, unit string) float64 {
	for _, scan := range scansOf(p) {
		for i, c := range scan.Columns {
			stats, isTime := scan.Source.Statistics[i], c.Type.ID == types.TimestampID || c.Type.ID == types.TimestamptzID
			switch {
			case c.Name != column:
			case unit != "" && isTime && !stats.Min.Null && !stats.Max.Null:
				return (float64(stats.Max.Int)-float64(stats.Min.Int))/microsIn[unit] + 1
			case stats.Distinct > 0:
				return stats.Distinct
			}
		}
	}
	return math.Inf(1)
}
