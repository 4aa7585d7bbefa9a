package history

import "time"

// Advice is SQL that would have made some of the history's statements quicker.
type Advice struct {
	Kind AdviceKind
	// Description says what SQL does, and Example is a statement that would have gained.
	Description, SQL, Example string
	// Statements counts those that would have gained. They took Took in all, of which about Saved was avoidable.
	Statements  int64
	Took, Saved time.Duration
}

// AdviceKind is a kind of advice.
type AdviceKind string

// The kinds of advice. Both are materialized views.
const (
	Preaggregate AdviceKind = "preaggregate"
	Rebucket     AdviceKind = "rebucket"
)
