package engine

import (
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Column describes one column of a result.
type Column struct {
	Name string
	Type types.Type
	// Binary is the form that Bind, or a binary cursor, asked for.
	Binary bool
	Origin statement.Origin
}

// columnTypes is nil for no result set.
func columnTypes(columns []Column) (all []types.Type) {
	for _, c := range columns {
		all = append(all, c.Type)
	}
	return all
}

// ResultWriter takes the results of statements. An error that it returns fails the statement.
type ResultWriter interface {
	// Columns comes before the rows of a statement that has a result set, even
	// an empty one, and anew at each Execute. Session.Style then gives their text form.
	Columns([]Column) error
	// Rows borrows a batch, which selects at least one row, until it returns.
	Rows(*vector.Batch) error
	// Complete ends a statement with its command tag.
	Complete(tag string) error
	// Empty takes the place of Complete for a text that holds no statement.
	Empty() error
}

// Severity ranks a notice.
type Severity string

// The severities, as the protocol spells them.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)

// discard is the writer that drops everything.
type discard struct{}

func (discard) Columns([]Column) error   { return nil }
func (discard) Rows(*vector.Batch) error { return nil }
func (discard) Complete(string) error    { return nil }
func (discard) Empty() error             { return nil }

func textColumns(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Type: types.Text}
	}
	return columns
}

// emitText emits columns of strings, all of one length.
func emitText(emit cursor.Emit, columns ...[]string) error {
	for start := 0; start < len(columns[0]); start += vector.MaxRows {
		batch := &vector.Batch{Columns: vector.NewVectors(len(columns)), Rows: vector.All(min(len(columns[0])-start, vector.MaxRows))}
		for i, v := range batch.Columns {
			v.Reset(types.AsString, len(batch.Rows))
			copy(v.Strings, columns[i][start:])
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
