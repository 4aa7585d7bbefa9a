package spark

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// lookup is a table with a row for each of some files. It travels beside the query, whose length then does not follow their number.
type lookup struct {
	rows    int
	columns []lookupColumn
}

type lookupColumn struct {
	name  string
	typ   types.Type
	value func(row int) types.Value
}

// selectLookup defines a table, and gives the SELECT of its rows. Its values travel as text.
func (r *relation) selectLookup(l lookup) (remote.SQL, error) {
	items := make([]string, len(l.columns))
	for i, c := range l.columns {
		for row := range l.rows {
			if err := checkConstant(c.typ, c.value(row)); err != nil {
				return nil, err
			}
		}
		if items[i] = "CAST(" + c.name + " AS " + typeName(c.typ) + ") AS " + c.name; kindOf(c.typ) == bytesKind {
			items[i] = "unhex(" + c.name + ") AS " + c.name
		}
	}
	return remote.Text("SELECT " + strings.Join(items, ", ") + " FROM " + r.define(l.create)), nil
}

func (l lookup) create(ctx context.Context, session *connect.Session, name string, _ table.Account) error {
	fields := make([]arrow.Field, len(l.columns))
	for i, c := range l.columns {
		fields[i] = arrow.Field{Name: c.name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	rows := newRows(fields...)
	for i, c := range l.columns {
		texts := rows.Field(i).(*array.StringBuilder)
		for row := range l.rows {
			if v := c.value(row); v.Null {
				texts.AppendNull()
			} else {
				texts.Append(textOf(c.typ, v))
			}
		}
	}
	return sendRows(ctx, session, name, rows)
}

func newRows(fields ...arrow.Field) *array.RecordBuilder {
	return array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
}

// sendRows makes a view of them.
func sendRows(ctx context.Context, session *connect.Session, name string, rows *array.RecordBuilder) error {
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(rows.Schema()))
	if err := errors.Join(w.Write(rows.NewRecordBatch()), w.Close()); err != nil {
		return err
	}
	return session.CreateView(ctx, name, connect.Rows(stream.Bytes()))
}
