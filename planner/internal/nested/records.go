package nested

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// recordset makes a row of each element of a list, from the members that its columns name.
const recordset = "jsonb_to_recordset"

func (s *scalars) takeRecords(call plan.GeneratorCall, doc *document) {
	s.records[call.Columns[0]], doc.fields = s.Columns.New("element", types.JSONB), call.Columns
	for _, field := range call.Columns {
		doc.member(route{path: []string{field.Name}})
	}
}

// elementsOf returns the column that has, or stands for, the elements that a call goes through.
func (s *scalars) elementsOf(call plan.GeneratorCall) *plan.Column {
	return cmp.Or(s.records[call.Columns[0]], call.Columns[0])
}

// fillsFields reports whether the arrays of a list's members can give the fields of its records, if it has any. No value may
// fail to convert: the function converts every field of every element, where an expression is computed only if it is needed.
func (doc *document) fillsFields(arrays []table.Column) bool {
	return doc.fields == nil || slices.EqualFunc(arrays, doc.fields, func(array table.Column, field *plan.Column) bool {
		from, to := array.Type.Element(), field.Type
		return from == to || from.Base() == to || to == types.Text && printsAlike(from) ||
			from.IsInteger() && (to == types.Numeric || to == types.Float8 || to.IsInteger() && to.Size() > from.Size())
	})
}
