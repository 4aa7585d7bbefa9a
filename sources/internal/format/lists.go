package format

import (
	"iter"
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// MaxElements bounds one row's nested value, which a few bytes of a file could make huge.
	MaxElements = 1 << 24
	// maxNestedBytes bounds the nested values of one column in one batch.
	maxNestedBytes = 1 << 30
)

// TooManyElements is the error for a value that is beyond MaxElements.
func TooManyElements() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a nested value has more than %d elements", MaxElements)
}

// ReserveNested raises what a column has reserved for a batch of nested values to what it now holds.
func ReserveNested(account table.Account, reserved *int64, held int64) error {
	switch {
	case held > maxNestedBytes:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a batch of nested values has more than %d bytes", maxNestedBytes)
	case held > *reserved:
		if err := account.Reserve(held - *reserved); err != nil {
			return err
		}
		*reserved = held
	}
	return nil
}

// Lists builds a column's batches of lists for a decoder, which appends the elements and sets each row's span.
type Lists struct {
	out      vector.Vector
	elements *vector.Builder
	// nullRecords are the elements that stand for a null record, in order.
	nullRecords []uint32

	account  table.Account
	reserved int64
}

// NewLists returns the builder for a type of array.
func NewLists(t types.Type, account table.Account) *Lists {
	elements := vector.NewBuilder(t.Element())
	elements.KeepsCodes = true
	return &Lists{elements: elements, account: account}
}

// Begin starts a batch of n rows, and returns their spans and their null flags.
func (l *Lists) Begin(n int) ([]vector.Span, []bool) {
	l.elements.Clear()
	l.nullRecords = l.nullRecords[:0]
	l.out.ResetLists(&l.elements.Vector, n)
	return l.out.Spans, l.out.NullFlags()
}

// Len is the number of the batch's elements so far.
func (l *Lists) Len() uint32 { return uint32(l.elements.Len()) }

// Append adds the rows of a vector from one up to another as elements.
func (l *Lists) Append(v *vector.Vector, from, to int) error {
	part := v.Slice(from, to)
	l.elements.Append(&part, vector.All(to-from))
	return l.reserve()
}

// AppendNulls adds n null elements.
func (l *Lists) AppendNulls(n int) error {
	l.elements.AppendNulls(n)
	return l.reserve()
}

// MarkNullRecord says that an element, which is null, is the member of a record that is null itself.
func (l *Lists) MarkNullRecord(element uint32) { l.nullRecords = append(l.nullRecords, element) }

func (l *Lists) reserve() error {
	return ReserveNested(l.account, &l.reserved, l.elements.Bytes()+vector.SizeOf(l.nullRecords))
}

// Finish returns the batch, in which the selected rows have their spans.
func (l *Lists) Finish(rows vector.Selection) *vector.Vector {
	if !slices.Contains(l.out.Nulls, true) {
		l.out.Nulls = nil
	}
	for k := 0; len(l.nullRecords) > 0 && k < len(rows); k++ {
		span := &l.out.Spans[rows[k]]
		next, _ := slices.BinarySearch(l.nullRecords, span.From)
		span.NullRecord = next < len(l.nullRecords) && l.nullRecords[next] < span.To
	}
	return &l.out
}

// Close gives back the memory.
func (l *Lists) Close() { l.account.Release(l.reserved) }

// Ranges yields ranges of rows that cover a selection. A range includes short gaps, which cost less to read than to skip.
func Ranges(rows vector.Selection) iter.Seq2[int, int] {
	const shortGap = 8
	return func(yield func(from, to int) bool) {
		for len(rows) > 0 {
			n := 1
			if rows.Dense() {
				n = len(rows)
			}
			for n < len(rows) && rows[n]-rows[n-1] <= shortGap {
				n++
			}
			if !yield(int(rows[0]), rows[:n].Span()) {
				return
			}
			rows = rows[n:]
		}
	}
}

// arrayEncoder encodes a column's lists, for a reader that wants arrays. It reserves their memory first,
// since many elements may refer to one wide entry of a dictionary.
type arrayEncoder struct {
	array.ListEncoder
	reserved int64
}

func (e *arrayEncoder) encode(lists *vector.Vector, rows vector.Selection, account table.Account) (*vector.Vector, error) {
	if err := ReserveNested(account, &e.reserved, lists.ElementBytes(rows)); err != nil {
		return nil, err
	}
	return e.Encode(lists, rows), nil
}
