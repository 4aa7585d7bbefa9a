package plan

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Digester fingerprints plans by what they compute, whatever their columns are called. It refuses a plan whose rows could
// differ between two runs on the same tables and under the same style: one that is volatile, or asks the session or the catalog.
type Digester struct {
	digest.Writer
	// Functions are those that were met. Only their signatures are written, as those are the same in every process.
	Functions []*function.Function

	table func(table.Table)
}

// NewDigester returns one that writes nothing of a scan's table, and shows it to a function instead.
func NewDigester(table func(table.Table)) *Digester {
	w := &Digester{table: table}
	w.Special = w.writeSpecial
	return w
}

func (w *Digester) writeSpecial(v reflect.Value) bool {
	if !v.CanInterface() || v.Kind() == reflect.Interface {
		return false
	}
	switch part := v.Interface().(type) {
	case *Column:
		if w.IsNew(v) {
			digest.Write(&w.Writer, part.Type)
		}
	case *Scan:
		w.table(part.Table)
		digest.Write(&w.Writer, Scan{Columns: part.Columns, Fields: part.Fields, Conditions: part.Conditions})
	case *function.Function:
		if w.IsNew(v) {
			w.writeFunction(part)
		}
	case types.Type:
		w.writeType(part)
	default:
		return false
	}
	return true
}

func (w *Digester) writeFunction(f *function.Function) {
	if w.Functions = append(w.Functions, f); f.Volatility == function.Volatile || f.Ambient {
		w.Refuse()
	}
	w.String(f.Name)
	digest.Write(&w.Writer, append([]types.Type{f.Result}, f.Args...))
}

func (w *Digester) writeType(t types.Type) {
	if t.NamesObject() || t.ID == types.ArrayID && t.Element().NamesObject() { // whose text comes from the catalog
		w.Refuse()
	}
	for _, n := range []int{int(t.ID), int(t.Elem), int(t.OID()), int(t.Modifier())} {
		w.Int(n)
	}
	if t.ID == types.ArrayID {
		t = t.Element()
	}
	digest.Write(&w.Writer, t.Definition())
	digest.Write(&w.Writer, t.Fields())
}

// StyleSum covers the parts of a style that the functions may read. Only stable ones read those about dates and times.
func (w *Digester) StyleSum(style *codec.Style) digest.Sum {
	var sum digest.Writer
	sum.Int(min(style.ExtraFloatDigits, 1)) // any more give the same, shortest digits
	digest.Write(&sum, style.EscapeBytea)
	if slices.ContainsFunc(w.Functions, func(f *function.Function) bool { return f.Volatility == function.Stable }) {
		sum.String(zoneName(style.Zone))
		digest.Write(&sum, style.DateStyle)
		digest.Write(&sum, style.IntervalStyle)
	}
	whole, _ := sum.Sum()
	return whole
}

// zoneName is the same for UTC and Etc/UTC, which clients choose between at random.
func zoneName(zone *time.Location) string {
	at := time.Unix(0, 0).In(zone)
	abbreviation, offset := at.Zone()
	name := zone.String()
	if start, end := at.ZoneBounds(); start.IsZero() && end.IsZero() {
		name = ""
	}
	return fmt.Sprint(name, " ", abbreviation, " ", offset)
}

// SameRows reports whether two plans of one statement compute the same rows, column for column.
func SameRows(a, b Node) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	describe := func(n Node) (_ digest.Sum, functions []*function.Function, ok bool) {
		var w *Digester
		w = NewDigester(func(t table.Table) { w.String(t.Identity()) })
		digest.Write(&w.Writer, n)
		sum, ok := w.Sum()
		return sum, w.Functions, ok
	}
	sumA, functionsA, okA := describe(a)
	sumB, functionsB, okB := describe(b)
	return okA && okB && sumA == sumB && slices.Equal(functionsA, functionsB)
}
