package files

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// dataFile is a file as a part of one table.
type dataFile struct {
	stored storage.File
	// Either the file's content is known, or err says why not.
	content format.File
	err     error
	folders []folder.Partition
	// mark is any metadata of a table format or a catalog that affects the file's rows. id caches identify, and is set by bind.
	mark string
	id   func() digest.Sum
	// sources say where each of the table's columns comes from.
	sources []source
	// bucket is 0 unless the file is numbered with one of the table's buckets.
	bucket   int
	numbered bool
	// partition is its label among the table's partitions.
	partition int
}

type origin uint8

const (
	// fromConstant is a folder's value, or the null of a column that the file lacks.
	fromConstant origin = iota
	fromFile
	fromConversion
	// fromMisfit is a column of another type, which cannot be read.
	fromMisfit
)

type source struct {
	origin origin
	column int
	// known holds for the whole file. A constant is its Min.
	known *prune.Range
}

func (f *dataFile) ownColumns() []table.Column {
	if f.content == nil {
		return nil
	}
	return f.content.Columns()
}

func (f *dataFile) blocks() []format.Block {
	if f.content == nil {
		return nil
	}
	return f.content.Blocks()
}

// allNull reports whether the footer shows that one of the file's columns has nothing but nulls, which fit any type.
func (f *dataFile) allNull(own int) bool {
	for _, block := range f.blocks() {
		if !block.Columns[own].AllNulls {
			return false
		}
	}
	return true
}

// hasUntypedElements reports whether one of the file's columns is of lists that can hold only nulls, which fit any array.
func (f *dataFile) hasUntypedElements(own int) bool {
	lists, ok := f.content.(interface{ HasUntypedElements(column int) bool })
	return ok && lists.HasUntypedElements(own)
}

func (f *dataFile) lacksValues(own int) bool { return f.allNull(own) || f.hasUntypedElements(own) }

// findColumns returns, for each of the table's columns, the file's or -1. A file without names of its own has the
// columns that no folder gives, in their order, unless the table uses its numbered names.
func (f *dataFile) findColumns(columns []table.Column, match matcher) []int {
	places := match.inFile(f.ownColumns())
	unnamed, ok := f.content.(format.Positional)
	if !ok || !unnamed.Positional() || slices.ContainsFunc(places, func(place int) bool { return place >= 0 }) {
		return places
	}
	next := 0
	for i := range columns {
		inFolder := slices.ContainsFunc(f.folders, func(p folder.Partition) bool { return match.ofFolder(p.Key) == i })
		if !inFolder && next < len(f.ownColumns()) {
			places[i], next = next, next+1
		}
	}
	return places
}

// bind finds the table's columns. As in Spark, a folder wins over a column of the file.
func (f *dataFile) bind(columns []table.Column, match matcher) error {
	own, unknown, null := f.ownColumns(), &prune.Range{}, new(prune.Exactly(types.Null))
	f.sources, f.id = make([]source, len(columns)), sync.OnceValue(f.identify)
	for i, place := range f.findColumns(columns, match) {
		c, s := columns[i], source{column: place, known: unknown}
		switch {
		case f.content == nil:
			s.origin = fromMisfit
		case s.column < 0 || own[s.column].Type == types.Unknown:
			s.known = null
		case c.Type.ID == types.ArrayID && f.hasUntypedElements(s.column):
			s.origin = fromFile
		case !coerce.Readable(own[s.column].Type, c.Type) && f.allNull(s.column):
			s.known = null
		case !coerce.Readable(own[s.column].Type, c.Type):
			s.origin = fromMisfit
		case coerce.SameValues(own[s.column].Type, c.Type):
			s.origin = fromFile
		default:
			s.origin = fromConversion
		}
		f.sources[i] = s
	}
	for _, p := range f.folders {
		if i := match.ofFolder(p.Key); i >= 0 {
			if s := f.sources[i]; p.SpellsNull(columns[i].Type, f.stored.Path, s.origin == fromFile && f.allNull(s.column)) {
				p.Null = true
			}
			value, err := p.Parse(columns[i].Type, f.stored.Path)
			if err != nil {
				return err
			}
			f.sources[i] = source{origin: fromConstant, known: new(prune.Exactly(value))}
		}
	}
	return nil
}

// mayMatch judges by what is known of the whole file: its folders and the columns that it lacks.
func (f *dataFile) mayMatch(p table.Predicate, columns []table.Column) bool {
	return prune.MayMatch(p, columns, func(column int) *prune.Range { return f.sources[column].known })
}

func (f *dataFile) blockMayMatch(block int, p table.Predicate, columns []table.Column) bool {
	summaries := f.blocks()[block].Columns
	return prune.MayMatch(p, columns, func(column int) *prune.Range {
		if s := &f.sources[column]; s.origin == fromFile {
			return &summaries[s.column].Range
		}
		return f.sources[column].known
	})
}

// checkReadable fails if the file cannot give the wanted columns.
func (f *dataFile) checkReadable(wanted []int, columns []table.Column) error {
	if f.err != nil {
		return f.err
	}
	for _, column := range wanted {
		if s := f.sources[column]; s.origin == fromMisfit {
			return sqlerr.New(sqlerr.DataCorrupted, "column %q is of type %s in file %q, but of type %s in its table",
				columns[column].Name, describeType(f.ownColumns()[s.column].Type), f.stored.Path, describeType(columns[column].Type))
		}
	}
	return nil
}

func describeType(t types.Type) string {
	if precision, scale, ok := t.PrecisionScale(); ok {
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	}
	return t.String()
}

// spans returns a span for each block that may hold rows which pass p.
func (f *dataFile) spans(p table.Predicate, columns []table.Column) []format.Span {
	spans := make([]format.Span, 0, len(f.blocks()))
	for i, block := range f.blocks() {
		if p == nil || f.blockMayMatch(i, p, columns) {
			spans = append(spans, format.Span{Block: i, To: block.Rows})
		}
	}
	return spans
}

// ownFilter renumbers a predicate's columns as the file's. A test of any other column passes every row.
func (f *dataFile) ownFilter(p table.Predicate) table.Predicate {
	return prune.Renumber(p, func(column int) int {
		if s := f.sources[column]; s.origin == fromFile {
			return s.column
		}
		return -1
	})
}

// ownWanted returns the file's columns that some of the table's come from.
func (f *dataFile) ownWanted(wanted []int) (own []int) {
	for _, column := range wanted {
		if s := f.sources[column]; s.origin == fromFile || s.origin == fromConversion {
			own = append(own, s.column)
		}
	}
	return own
}
