package statement

import (
	"slices"
	"time"

	"github.com/pail/pail/internal/plan"
)

// Command is a kind of Write, as its tag spells it.
type Command string

// The commands.
const (
	Insert Command = "INSERT"
	Update Command = "UPDATE"
	Delete Command = "DELETE"
	Merge  Command = "MERGE"
)

// Write is a statement that changes a table's rows. Whether the target may be written is left to check.
type Write struct {
	is
	Command Command
	Target  *Relation
	// Query has a Write that lacks its Target.
	Query *plan.Query
	// Steps come before it.
	Steps []Step
	// Deletes is set if it may delete rows, and ChangesKeys if it may update a column of a unique index or of a foreign key.
	Deletes, ChangesKeys bool
	OnConflict           bool
}

// WriteMode says what becomes of a table's present rows. The first three are spelled as pail.insert_mode is.
type WriteMode string

// The modes.
const (
	Append              WriteMode = "append"
	Overwrite           WriteMode = "overwrite"
	OverwritePartitions WriteMode = "overwrite_partitions"
	// These remove the rows that the statement names. They are spelled as in Iceberg's write.delete.mode.
	Deleting WriteMode = "delete"
	Updating WriteMode = "update"
	Merging  WriteMode = "merge"
	// Compacting replaces some files by others with the same rows.
	Compacting WriteMode = "compact"
	// Rewrite is Overwrite with the table's own rows.
	Rewrite WriteMode = "rewrite"
)

// Modifies reports whether the mode is that of UPDATE, DELETE or MERGE.
func (m WriteMode) Modifies() bool { return m == Deleting || m == Updating || m == Merging }

// AlterTable is ALTER TABLE, with all of its commands worked out.
type AlterTable struct {
	is
	Name Name
	// Kind is the one that the statement names. If it is empty, that is a table.
	Kind ObjectKind
	// Columns are all that the table is to have.
	Columns []AlteredColumn
	// Query computes them from the table's present rows, for where those must be written anew. It is nil if only the catalog changes.
	Query *plan.Query
	// Set has an empty value for an option that is reset.
	Set []Option
	// RefreshEvery is nil unless that option of a materialized view is set, or reset to 0.
	RefreshEvery *time.Duration
	// Cascades are the IDs of the dropped columns that take along the views which read them.
	Cascades []int
	// Security is nil unless some command is about the owner or row security.
	Security *AlterSecurity
	// Skipped are the notices of what IF EXISTS and IF NOT EXISTS left undone. Name is zero if that is everything.
	Skipped []string
	// Tag, if set, is that of a statement such as CREATE INDEX, which is an ALTER TABLE by another name.
	Tag string

	// Constraints are all that the table is to have. Added names those that its rows must be checked against.
	Constraints Constraints
	Added       []string
	// Dropped names those that go. DropsReferences lets the foreign keys and views go too that rely on them.
	Dropped         []string
	DropsReferences bool
	// Sequences are made, and SequenceChanges made, before the table is altered.
	Sequences       []*CreateSequence
	SequenceChanges []*AlterSequence

	// IsForeign is set for a foreign table, and Changes has its OPTIONS.
	IsForeign bool
	Changes   []OptionChange
}

// AlteredColumn is a column after ALTER TABLE.
type AlteredColumn struct {
	ColumnDefinition
	// Was is its place before, or -1 if it is new.
	Was int
	// Computed is set if its values come from USING, or from the default of a new column.
	Computed bool
	// Retyped is set by ALTER COLUMN ... TYPE, even to the type that it has.
	Retyped bool
}

// Vacuum is VACUUM.
type Vacuum struct {
	is
	// Tables is empty for all.
	Tables []Name
	Full   bool
}

// Definitions returns the columns that the table is to have.
func (a *AlterTable) Definitions() []ColumnDefinition {
	columns := make([]ColumnDefinition, len(a.Columns))
	for i, c := range a.Columns {
		columns[i] = c.ColumnDefinition
	}
	return columns
}

// NeedsOwnTable reports whether the table is to have something that only pail's own can: a constraint, an index or a column that it fills.
func (a *AlterTable) NeedsOwnTable() bool {
	return !a.Constraints.IsEmpty() || slices.ContainsFunc(a.Columns, func(c AlteredColumn) bool { return c.Generated || c.Sequence != 0 })
}
