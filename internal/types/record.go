package types

import (
	"fmt"
	"slices"
	"sync"
)

var records sync.Map // a description of the fields, to *[]Field

// RecordOf returns the type of rows with the given fields.
func RecordOf(fields []Field) Type {
	var key []byte
	for _, f := range fields {
		key = fmt.Appendf(key, "%q %d %d %p;", f.Name, f.Type.OID(), f.Type.mod, f.Type.fields)
	}
	own := slices.Clone(fields)
	interned, _ := records.LoadOrStore(string(key), &own)
	shared, _ := interned.(*[]Field)
	return Type{ID: RecordID, fields: shared}
}

// Fields returns a record type's fields, which the caller must not change.
func (t Type) Fields() []Field {
	if t.fields == nil {
		return nil
	}
	return *t.fields
}
