package statement

import (
	"time"

	"github.com/pail/pail/internal/plan"
)

// RefreshEvery is the option of a materialized view that has it refreshed in the background.
const RefreshEvery = "refresh_every"

// Materialized is what a materialized view has beyond a table. It never changes.
type Materialized struct {
	View View
	// Every is the option refresh_every, or 0.
	Every time.Duration
	// Settings are those that shape values, as they were at the last refresh. One in the background repeats them.
	Settings []Option
	// Last is nil while the view is not populated.
	Last *Refreshed
}

// Refreshed records a refresh.
type Refreshed struct {
	At    time.Time
	Took  time.Duration
	Kind  RefreshKind
	Basis *plan.Basis
}

// RefreshKind says how much a refresh had to read.
type RefreshKind string

// The kinds of refresh.
const (
	FullRefresh        RefreshKind = "full"
	IncrementalRefresh RefreshKind = "incremental" // only the files that were appended
	NeedlessRefresh    RefreshKind = "unchanged"   // nothing
)

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct {
	is
	Name   Name
	NoData bool
}
