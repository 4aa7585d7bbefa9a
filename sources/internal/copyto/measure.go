package copyto

import (
	"cmp"
	"sync"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/memtable"
	"github.com/pail/pail/sources/internal/parquet/write"
)

// isUnmeasured reports whether a type is a numeric, or an array of them, whose precision and scale give no Parquet decimal.
func isUnmeasured(t types.Type) bool {
	if t.ID == types.ArrayID {
		t = t.Element()
	}
	precision, scale, ok := t.PrecisionScale()
	return t.ID == types.NumericID && (!ok || scale < 0 || scale > precision)
}

func withElement(t, element types.Type) types.Type {
	if t.ID == types.ArrayID {
		return types.ArrayOf(element)
	}
	return element
}

// Survey implements table.Target. It keeps all of a folder's rows, to learn the scale of their numerics: every file needs
// that before its first row, and all files the same.
type Survey struct {
	*memtable.Target
	folder *Folder

	mu sync.Mutex
	// digits are by the places of the files' columns.
	digits []write.Digits
}

// Survey returns nil if the folder can take its rows at once.
func (f *Folder) Survey(room memtable.Room) *Survey {
	if f.schema != nil {
		return nil
	}
	return &Survey{Target: memtable.New(f.location, f.columns).Target(nil, room), folder: f, digits: make([]write.Digits, len(f.stored))}
}

// Create implements table.Target.
func (s *Survey) Create([]types.Value) (table.FileWriter, error) { return s, nil }

// Write implements table.FileWriter.
func (s *Survey) Write(columns []*vector.Vector, rows []uint32) error {
	for i, c := range s.folder.stored {
		if isUnmeasured(c.Type) {
			digits := measure(c.Type, columns[s.folder.sources[i]], rows)
			s.mu.Lock()
			s.digits[i].Join(digits)
			s.mu.Unlock()
		}
	}
	return s.Target.Write(columns, rows)
}

func measure(t types.Type, v *vector.Vector, rows []uint32) (digits write.Digits) {
	if t.ID != types.ArrayID {
		digits.AddRows(v, rows)
		return digits
	}
	var list array.Array
	for _, i := range rows {
		if v.IsNull(i) {
			continue
		}
		list.Load(v.StringAt(i))
		for _, element := range list.Elements {
			if !element.Null {
				digits.Add(element.Numeric)
			}
		}
	}
	return digits
}

// Finish readies the folder, and returns the rows that it must be given.
func (s *Survey) Finish() (table.Table, error) {
	for i := range s.folder.stored {
		c := &s.folder.stored[i]
		if !isUnmeasured(c.Type) {
			continue
		}
		decimal, ok := s.digits[i].Decimal()
		if !ok {
			return nil, sqlerr.New(sqlerr.NumericValueOutOfRange, "no decimal holds all the values of column %q", c.Name).
				WithDetail("A decimal has %d digits, the same number of them after the point in each row, and no infinity or NaN.", write.MaxDigits).
				WithHint("Round the column, or cast it to float8 or to text.")
		}
		c.Type = withElement(c.Type, decimal)
	}
	rows, err := s.Table()
	return rows, cmp.Or(err, s.folder.makeSchema())
}
