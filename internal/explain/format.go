package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pail/pail/internal/physical"
)

type document struct {
	Plan       *node
	Decisions  []physical.Decision
	Planning   *float64 `json:"Planning Time,omitempty"`
	Execution  *float64 `json:"Execution Time,omitempty"`
	PeakMemory *int64   `json:"Peak Memory Bytes,omitempty"`
}

// JSON describes a plan in the shape of PostgreSQL's EXPLAIN (FORMAT JSON), with its decisions.
func JSON(p *physical.Plan, options Options) (string, error) {
	d := document{Plan: describe(p, options), Decisions: append([]physical.Decision{}, p.Decisions...)}
	if options.Summary {
		d.Planning = milliseconds(options.PlanningTime)
	}
	if options.Summary && options.Profile != nil {
		d.Execution, d.PeakMemory = milliseconds(options.ExecutionTime), &options.Profile.PeakMemory
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode([]document{d})
	return strings.TrimSpace(out.String()), err
}

// Text describes a plan as a tree, then gives a line for each decision.
func Text(p *physical.Plan, options Options) []string {
	lines := describe(p, options).appendText(nil, "", "")
	for _, decision := range p.Decisions {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", decision.Kind, decision.Reason, decision.Detail))
	}
	if options.Summary {
		lines = append(lines, fmt.Sprintf("Planning Time: %.3f ms", *milliseconds(options.PlanningTime)))
	}
	if options.Summary && options.Profile != nil {
		lines = append(lines, fmt.Sprintf("Execution Time: %.3f ms", *milliseconds(options.ExecutionTime)),
			fmt.Sprintf("Peak Memory: %d kB", (options.Profile.PeakMemory+1023)/1024))
	}
	return lines
}

func (n *node) appendText(lines []string, indent, arrow string) []string {
	if n.SubplanName != "" {
		lines, indent = append(lines, indent+n.SubplanName), indent+"  "
	}
	lines = append(lines, indent+arrow+n.title()+n.figures())
	indent += strings.Repeat(" ", len(arrow)+2)
	if n.actuals != nil && n.Own != nil && n.Loops > 0 {
		lines = append(lines, fmt.Sprintf("%sOwn Time: %.3f ms", indent, *n.Own))
	}
	for _, detail := range n.details() {
		lines = append(lines, indent+detail.Label+": "+detail.Text)
	}
	for _, child := range n.Plans {
		lines = child.appendText(lines, indent, "->  ")
	}
	return lines
}

func (n *node) details() (details []Detail) {
	detail := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			details = append(details, Detail{label, text})
		}
	}
	detail("Output", n.Output...)
	detail("Columns", n.Columns...)
	if n.Files != nil {
		detail("Files", fmt.Sprint(*n.Files))
	}
	// Only where it begins, or every node would repeat it.
	if n.Partitioning != "unknown" && n.Partitioning != "single" && (len(n.Plans) == 0 || n.Mode != "" || n.Layout != "" || n.Type == "Regroup") {
		detail("Partitioning", n.Partitioning)
	}
	detail("Server", n.Server)
	detail("Remote SQL", n.RemoteSQL)
	detail("Hash Cond", n.HashCond)
	detail("Filter", n.Filter)
	detail("Key Filters", n.KeyFilters...)
	detail("Security Barrier", n.Barriers...)
	detail("Group Key", n.GroupKey...)
	detail("Partition Key", n.PartitionKey...)
	detail("Sort Key", n.SortKey...)
	detail("Computes", n.Computes...)
	return details
}

func (n *node) title() string {
	title := strings.TrimSpace(n.JoinType + " " + n.Type)
	if source := n.Relation + n.Reads; source != "" {
		title += " on " + source
	}
	if n.Alias != "" && n.Alias != n.Relation {
		title += " " + n.Alias
	}
	if manner := n.Strategy + n.Mode + n.Layout; manner != "" {
		title += " [" + manner + "]"
	}
	return title
}

func (n *node) figures() (text string) {
	if n.costs != nil {
		text = fmt.Sprintf("  (cost=%.2f..%.2f rows=%.0f width=%d)", n.Startup, n.Total, n.Rows, n.Width)
	}
	switch {
	case n.actuals == nil:
		return text
	case n.Loops == 0:
		return text + " (never executed)"
	case n.First == nil:
		return text + fmt.Sprintf(" (actual rows=%d loops=%d)", n.ActualRows, n.Loops)
	}
	return text + fmt.Sprintf(" (actual time=%.3f..%.3f rows=%d loops=%d)", *n.First, *n.Last, n.ActualRows, n.Loops)
}
