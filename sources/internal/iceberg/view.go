package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/avro"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/orc"
	"github.com/pail/pail/sources/internal/parquet"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/view"
)

// PositionBits of a row's ID are its position in its file. The rest are the file's Number.
const PositionBits = 40

// binding says how a data file gives some of its table's columns.
type binding struct {
	content format.Evolvable
	stored  storage.File
	columns []table.Column
	sources []view.Source
}

// readers are those of the formats that Iceberg's files may have. They keep nothing but spare buffers.
var readers = map[string]format.Format{"parquet": &parquet.Format{}, "orc": &orc.Format{}, "avro": &avro.Format{}}

// Reader returns the reader of the file's format, whose files are all format.Evolvable.
func (f *File) Reader(stored storage.File) (format.Format, error) {
	if reader, ok := readers[strings.ToLower(f.Format)]; ok {
		return reader, nil
	}
	return nil, sqlerr.Unsupported("an Iceberg file in the format %s, as %q is,", f.Format, stored.Path)
}

// View gives a data file's content the snapshot's columns, and then table.RowID. It hides the deleted rows.
func (s *Snapshot) View(f *File, stored storage.File, content format.File) (format.File, error) {
	b, err := s.bind(f, stored, content, s.Columns)
	if err != nil {
		return nil, err
	}
	b.columns = append(b.columns, table.RowID())
	b.sources = append(b.sources, view.Source{Own: view.Position, Value: types.Value{Int: int64(f.Number()) << PositionBits}})
	if !f.HasDeletes() {
		return b.view(nil), nil
	}
	return b.view(&view.Deletes{
		Positions: func(ctx context.Context) (*roaring64.Bitmap, error) { return s.Deleted(ctx, f) },
		Export:    func(ctx context.Context) (*table.Deletes, error) { return s.exportDeletes(ctx, f, stored, content) },
	}), nil
}

func (b *binding) view(deletes *view.Deletes) format.File {
	return view.New(b.stored.Path, b.content, b.columns, b.sources, deletes)
}

func (s *Snapshot) bind(f *File, stored storage.File, described format.File, columns []metadata.Column) (*binding, error) {
	content, ok := described.(format.Evolvable)
	if !ok {
		return nil, sqlerr.Internal("file %q has no field IDs", stored.Path)
	}
	fields := content.Fields()
	mapped := !slices.ContainsFunc(fields, func(own format.Field) bool { return own.ID > 0 })
	changed, err := s.conform(fields, columns)
	if err != nil {
		return nil, corrupt(stored.Path, err)
	}
	if !strings.EqualFold(f.Format, "parquet") && hasVariant(fields) {
		return nil, sqlerr.Unsupported("a variant in the format %s, as in %q,", f.Format, stored.Path)
	}
	b := &binding{content: content.WithFields(fields, changed), stored: stored}
	fields = b.content.Fields()
	for i := range columns {
		c := &columns[i]
		own := slices.IndexFunc(fields, func(own format.Field) bool { return own.ID == c.Field.ID })
		if mapped && f.identityOf(c) >= 0 { // the specification puts the partition's value before the name mapping
			own = view.Constant
		}
		b.columns, b.sources = append(b.columns, c.Column), append(b.sources, b.sourceOf(f, c, own, fields))
	}
	return b, nil
}

// conform gives a file's fields the IDs that they lack, and the nested fields of some columns.
// It reports whether values then read otherwise.
func (s *Snapshot) conform(fields []format.Field, columns []metadata.Column) (changed bool, err error) {
	if format.LackIDs(fields) {
		mapping, err := s.mapping.Get(context.Background(), s.nameMapping)
		if err != nil {
			return false, err
		}
		format.MapIDs(fields, mapping)
	}
	nesting := format.Nesting{Members: map[int][]format.Member{}}
	for _, c := range columns {
		if err := addNested(&nesting, c.Field); err != nil {
			return false, err
		}
	}
	retyped := retypeNested(fields, columns)
	return nesting.Apply(fields) || retyped, nil
}

func hasVariant(fields []format.Field) bool {
	return slices.ContainsFunc(fields, func(f format.Field) bool { return f.Kind == format.VariantField || hasVariant(f.Children) })
}

// identityOf returns where the file's Tuple has a column's own value, or -1.
func (f *File) identityOf(c *metadata.Column) int {
	return f.placeOf(&metadata.Key{Field: metadata.PartitionField{SourceID: c.Field.ID}, Transform: layout.Transform{}})
}

// keepNanoseconds makes a column give nanoseconds since 1970, which SQL's microseconds do not tell apart.
func (b *binding) keepNanoseconds(column int) {
	const nanosPerMicro = 1000
	s, kept := &b.sources[column], false
	s.Value.Int = datetime.ToUnix(s.Value.Int) * nanosPerMicro
	if s.Own < 0 {
		return
	}
	if b.content, kept = b.content.KeepNanoseconds(s.Own); kept {
		return
	}
	isDate := b.content.Columns()[s.Own].Type == types.Date
	s.Convert = func(stored types.Value) (types.Value, error) {
		if isDate {
			stored.Int = datetime.Midnight(stored.Int)
		}
		return types.Value{Int: datetime.ToUnix(stored.Int) * nanosPerMicro}, nil
	}
}

func (b *binding) sourceOf(f *File, c *metadata.Column, own int, fields []format.Field) (s view.Source) {
	if own >= 0 && b.content.Columns()[own].Type == types.Unknown {
		return view.Source{Own: view.Constant, Value: types.Null}
	}
	s.Own = own
	if own < 0 {
		if k := f.identityOf(c); k >= 0 {
			s.Value = f.Tuple[k]
		} else if s.Value, s.Err = c.Initial(); s.Err != nil {
			s.Err = corrupt(b.stored.Path, s.Err)
		}
		return s
	}
	switch found := b.content.Columns()[own].Type; {
	case c.Field.Type.Primitive == "variant" && fields[own].Kind != format.VariantField:
		s.Err = sqlerr.New(sqlerr.DataCorrupted, "column %q is no variant in file %q, but is one in its table", c.Name, b.stored.Path)
	case found == types.Date && c.Stored == types.Timestamp:
		s.Convert, s.Casts = promoteDate, true
	case !holds(found, c.Stored):
		s.Err = sqlerr.New(sqlerr.DataCorrupted, "column %q is of type %s in file %q, but of type %s in its table",
			c.Name, found.FullName(), b.stored.Path, c.Stored.FullName())
	case c.Spelled():
		s.Convert = parseAs(c.Type)
	default:
		s.Override = b.overrideOf(c, fields)
		s.Comparable = c.ComparesAsStored() && s.Override == nil
	}
	return s
}

// overrideOf returns nil unless the file has the text of some of a column's values.
func (b *binding) overrideOf(c *metadata.Column, fields []format.Field) *view.Override {
	if !c.Adapted() {
		return nil
	}
	own := slices.IndexFunc(fields, func(f format.Field) bool { return f.ID == c.ExactField().ID })
	if own < 0 || !slices.ContainsFunc(b.content.Blocks(), func(block format.Block) bool { return !block.Columns[own].AllNulls }) {
		return nil
	}
	return &view.Override{Own: own, Convert: parseAs(c.Type)}
}

// holds reports whether the vectors of a file's column are those of a type. Widening a column leaves them so.
func holds(found, stored types.Type) bool {
	_, foundScale, _ := found.PrecisionScale()
	_, scale, _ := stored.PrecisionScale()
	switch {
	case found.ID == types.ArrayID && stored.ID == types.ArrayID:
		return holds(found.Element(), stored.Element())
	case found.ID == stored.ID:
		return foundScale == scale
	case found.IsInteger():
		return stored == types.Int8 || found == types.Int2 && stored == types.Int4
	case found == types.Bytea:
		return stored == types.Text || stored == types.UUID
	}
	return found == types.Float4 && stored == types.Float8 || found == types.JSON && stored == types.Text ||
		found == types.Timestamptz && stored == types.Timestamp || found == types.Timestamp && stored == types.Timestamptz
}

func promoteDate(v types.Value) (types.Value, error) {
	midnight, err := datetime.Join(v.Int, 0)
	return types.Value{Int: midnight}, err
}

func parseAs(t types.Type) view.Conversion {
	style := codec.DefaultStyle()
	return func(v types.Value) (types.Value, error) { return codec.ParseText(t, v.String, style) }
}
