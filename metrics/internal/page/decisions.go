package page

import (
	"slices"

	"github.com/pail/pail/internal/physical"
)

// cause is a kind of decision, and the reason for it.
type cause struct {
	Kind   physical.DecisionKind
	Reason physical.Reason
}

// decisionGroup is the decisions of one cause, with each different text once.
type decisionGroup struct {
	cause
	Count int
	Texts []repeatedText
}

type repeatedText struct {
	Text  string
	Count int
}

func groupDecisions(decisions []physical.Decision) (groups []decisionGroup) {
	for _, d := range decisions {
		at := slices.IndexFunc(groups, func(g decisionGroup) bool { return g.cause == cause{d.Kind, d.Reason} })
		if at < 0 {
			at, groups = len(groups), append(groups, decisionGroup{cause: cause{d.Kind, d.Reason}})
		}
		g := &groups[at]
		text := slices.IndexFunc(g.Texts, func(t repeatedText) bool { return t.Text == d.Detail })
		if text < 0 {
			text, g.Texts = len(g.Texts), append(g.Texts, repeatedText{Text: d.Detail})
		}
		g.Count++
		g.Texts[text].Count++
	}
	return groups
}

// Remedy says what to do about the decisions, if anything.
func (g decisionGroup) Remedy() string { return remedies[g.cause] }

// remedies are each followed in a test, which expects the decision to go.
var remedies = map[cause]string{
	{physical.MergeDeclined, physical.Volatile}:            "If one value will do for both, compute it once in a WITH query.",
	{physical.MergeDeclined, physical.IncompatibleShape}:   "If both need the same rows, compute those once in a WITH query, and read it twice.",
	{physical.MergeDeclined, physical.ProjectionSensitive}: "Copy the table into Parquet with CREATE TABLE AS, and query the copy.",
	{physical.MergeDeclined, physical.NonStrictRead}:       "Turn off the settings and the table's options ignore_corrupt_files and ignore_missing_files.",
	{physical.MergeDeclined, physical.PartitioningLoss}:    "SET pail.merge_allow_partitioning_loss = on merges them anyway, perhaps at the cost of a shuffle.",
	{physical.MergeDeclined, physical.OrderingLoss}:        "SET pail.merge_allow_ordering_loss = on merges them anyway, perhaps at the cost of a sort.",
	{physical.ViewDeclined, physical.NotPopulated}:         "Run REFRESH MATERIALIZED VIEW.",
	{physical.ViewDeclined, physical.Stale}:                "Run REFRESH MATERIALIZED VIEW. The option refresh_every does that on a schedule.",
	{physical.ViewDeclined, physical.OtherSettings}:        "Run REFRESH MATERIALIZED VIEW in a session that has this query's time zone and styles.",
}
