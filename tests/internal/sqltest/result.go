package sqltest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Result is the outcome of a statement. If Err is set, nothing else is.
type Result struct {
	Columns []Column
	// Rows hold PostgreSQL's text for each value, and nil for a null.
	Rows [][]*string
	Tag  string
	Err  *sqlerr.Error
}

// Column is what a client learns of a column.
type Column struct {
	Name     string
	OID      uint32
	Modifier int32
}

// TypeName is the name of the column's type in a .cases file, such as int4 or text[]. A type that SQL has defined has
// another OID on each server, so all such have one name.
func (c Column) TypeName() string {
	const firstDefinedOID = 16384
	switch t, ok := types.ByOID(c.OID); {
	case c.OID >= firstDefinedOID:
		return "defined"
	case !ok || t.NamesObject() || t.Element().NamesObject() || t.IsVector() || t.ID == types.NodeTreeID:
		return strconv.Itoa(int(c.OID))
	case t.ID == types.ArrayID:
		return t.Element().CatalogName() + "[]"
	default:
		return t.CatalogName()
	}
}

var escaper = strings.NewReplacer(`\`, `\\`, "|", `\x7c`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// Header gives the columns as a .cases file does: name:type|name:type.
func (r Result) Header() string {
	cells := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		cells[i] = escaper.Replace(column.Name) + ":" + column.TypeName()
	}
	return strings.Join(cells, "|")
}

// Lines gives the rows as a .cases file does, in the order in which they came.
func (r Result) Lines() []string {
	lines := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		cells := make([]string, len(row))
		for j, value := range row {
			switch {
			case value == nil:
				cells[j] = `\N`
			case *value == "":
				cells[j] = `\e`
			default:
				cells[j] = escaper.Replace(*value)
			}
		}
		lines[i] = strings.Join(cells, "|")
	}
	return lines
}

// SortedLines is Lines for a query that promises no order.
func (r Result) SortedLines() []string { return slices.Sorted(slices.Values(r.Lines())) }

// String shows the whole error, or the header and the rows.
func (r Result) String() string {
	if e := r.Err; e != nil {
		return strings.TrimSpace(fmt.Sprintf("error %s %s %s %s", e.Code, e.Message, e.Detail, e.Hint))
	}
	return strings.Join(append([]string{r.Header()}, r.Lines()...), "\n")
}

// collector implements engine.ResultWriter.
type collector struct {
	style         func() *codec.Style
	encoders      []codec.Encoder
	current, last Result
}

func (c *collector) Columns(columns []engine.Column) error {
	c.encoders = nil
	for _, column := range columns {
		c.current.Columns = append(c.current.Columns, Column{Name: column.Name, OID: column.Type.OID(), Modifier: column.Type.Modifier()})
		c.encoders = append(c.encoders, codec.TextEncoder(column.Type, c.style()))
	}
	return nil
}

func (c *collector) Rows(batch *vector.Batch) error {
	for _, row := range batch.Rows {
		values := make([]*string, len(c.encoders))
		for i, encode := range c.encoders {
			if !batch.Columns[i].IsNull(row) {
				values[i] = new(string(encode(nil, batch.Columns[i], row)))
			}
		}
		c.current.Rows = append(c.current.Rows, values)
	}
	return nil
}

func (c *collector) Complete(tag string) error {
	c.current.Tag = tag
	c.last, c.current = c.current, Result{}
	return nil
}

func (*collector) Empty() error { return nil }
