package text

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/spell"
)

// rawRecord is the field of the corrupt-record column.
const rawRecord = -1

// file is a surveyed file, with the columns and types that it has in its table.
type file struct {
	*surveyed
	mode    Mode
	columns []table.Column
	// fields and readings say where each column is in a record, and how it is spelled.
	fields   []int
	readings []spell.Reading
	// newConverter takes the place of readings in a file of a Stated format.
	newConverter func(column int, checkText func(string) error) Converter
	summary      []format.Block
	// distinct estimates each column's values in the whole table.
	distinct   []float64
	convention spell.Convention
	inference  *format.Inference
}

// Columns implements format.File.
func (f *file) Columns() []table.Column { return f.columns }

// Blocks implements format.File.
func (f *file) Blocks() []format.Block { return f.summary }

// Inference implements format.Conformed.
func (f *file) Inference() *format.Inference { return f.inference }

// Interpretation implements format.Conformed.
func (f *file) Interpretation() digest.Sum {
	d := f.dialect
	d.NewScanner, d.Alternatives, d.Findings = nil, nil, nil // which follow from the rest, or decide nothing
	var w digest.Writer
	digest.Write(&w, d)
	digest.Write(&w, f.options)
	digest.Write(&w, f.fields)
	w.String(fmt.Sprint(f.columns, f.readings))
	sum, _ := w.Sum()
	return sum
}

// DistinctInTable implements format.Conformed.
func (f *file) DistinctInTable(column int) float64 { return f.distinct[column] }

// Distinct implements format.File.
func (*file) Distinct(context.Context, int, int) int64 { return 0 }

// Conform implements format.Conformer.
func (f *Format) Conform(ctx context.Context, files []format.File) []error {
	a := agreement{Format: f, ctx: ctx}
	for _, described := range files {
		s := described.(*file).surveyed
		a.members = append(a.members, &member{surveyed: s, first: s})
	}
	a.agree()
	var sound []*surveyed
	for _, m := range a.where(func(*member) bool { return true }) {
		sound = append(sound, m.surveyed)
	}
	conformed, errs := f.conform(sound, a.findings), make([]error, len(files))
	for i, m := range a.members {
		if files[i], errs[i] = nil, m.err; m.err == nil {
			files[i], conformed = conformed[0], conformed[1:]
		}
	}
	return errs
}

// conform finds the table's columns in each file, and types them. findings are the table's so far.
func (f *Format) conform(all []*surveyed, findings []Finding) []*file {
	files, named, flawed := make([]*file, len(all)), f.namedAnywhere(all), false
	for i, s := range all {
		files[i], flawed, findings = f.place(s, named), flawed || s.flawed > 0, append(findings, s.dialect.Findings...)
		files[i].readings, files[i].distinct = make([]spell.Reading, len(files[i].columns)), make([]float64, len(files[i].columns)+1)
	}
	if f.inferred {
		unifyNames(files)
	}
	f.adoptConventions(files)
	for _, parts := range partsOfColumns(files) {
		findings = append(findings, f.typeColumn(parts)...)
	}
	inference := &format.Inference{Notices: noticesOf(findings), Options: append(sharedOptions(all), spellingOptions(files)...)}
	for _, conformed := range files {
		if corrupt := f.corruptColumn(flawed); corrupt != nil {
			conformed.columns, conformed.fields = append(conformed.columns, *corrupt), append(conformed.fields, rawRecord)
			conformed.readings = append(conformed.readings, spell.Reading{Type: corrupt.Type, Notation: spell.Plain})
		}
		conformed.inference = inference
		conformed.summarize()
	}
	return files
}

func partsOfColumns(files []*file) (columns [][]part) {
	places := map[string]int{}
	for _, f := range files {
		for k, c := range f.columns {
			if _, known := places[c.Name]; !known {
				places[c.Name], columns = len(columns), append(columns, nil)
			}
			columns[places[c.Name]] = append(columns[places[c.Name]], part{f, k})
		}
	}
	return columns
}

// sharedOptions returns what was inferred alike of all the files that are not empty.
func sharedOptions(all []*surveyed) (shared []statement.Option) {
	first := true
	for _, s := range all {
		switch {
		case s.rows == 0 && len(s.dialect.FirstRow) == 0:
		case first:
			shared, first = slices.Clone(s.dialect.Options), false
		default:
			shared = slices.DeleteFunc(shared, func(o statement.Option) bool { return !slices.Contains(s.dialect.Options, o) })
		}
	}
	return shared
}

func (f *Format) corruptColumn(flawed bool) *table.Column {
	switch {
	case f.options.Mode != Permissive:
		return nil
	case f.inferred && (flawed || f.options.CorruptColumn != ""):
		return &table.Column{Name: f.corruptName(), Type: types.Text, FromFile: true}
	}
	return f.corrupt
}

// ownColumns names each field. Those that have nothing to show get no name.
func (s *surveyed) ownColumns(reserved string) []table.Column {
	written := s.names
	if s.dialect.Names != nil {
		written = s.dialect.Names
	}
	columns, taken := make([]table.Column, len(written)), map[string]int{reserved: 1}
	for field, name := range written {
		name = strings.TrimSpace(printable(name))
		if e := &s.evidence[field]; s.dialect.Names == nil && !e.present() || s.dialect.Named && name == "" && e.bytes == 0 {
			continue
		}
		if name == "" {
			name = "column" + strconv.Itoa(field+1)
		}
		for base := name; taken[name] > 0; {
			taken[base]++
			name = base + "_" + strconv.Itoa(taken[base])
		}
		columns[field], taken[name] = table.Column{Name: name, FromFile: true}, 1
	}
	return columns
}

// namedAnywhere reports, for each declared column, whether some file has its name.
func (f *Format) namedAnywhere(all []*surveyed) []bool {
	named := make([]bool, len(f.declared))
	for i := 0; i < len(all) && slices.Contains(named, false); i++ {
		own := all[i].ownColumns("")
		for k, c := range f.declared {
			named[k] = named[k] || format.FindColumn(own, c.Name) >= 0
		}
	}
	return named
}

// place finds the table's columns among a file's fields.
func (f *Format) place(s *surveyed, named []bool) *file {
	placed := &file{surveyed: s, mode: f.options.Mode}
	add := func(c table.Column, field int) {
		if field >= 0 && field < len(s.evidence) && c.Name != "" {
			placed.columns, placed.fields = append(placed.columns, c), append(placed.fields, field)
		}
	}
	if f.inferred {
		reserved := ""
		if f.options.Mode == Permissive {
			reserved = f.corruptName()
		}
		for field, c := range s.ownColumns(reserved) {
			add(c, field)
		}
		return placed
	}
	own := s.ownColumns("")
	byPosition := f.byPosition(s, own, named)
	for k, c := range f.declared {
		field := format.FindColumn(own, c.Name)
		if byPosition {
			field = k
		} else if field < 0 && s.dialect.Markup { // Spark marks an attribute's name so
			field = format.FindColumn(own, strings.TrimPrefix(c.Name, "_"))
		}
		add(c, field)
	}
	return placed
}

// byPosition reports whether the declared columns rename a file's, rather than pick among them.
func (f *Format) byPosition(s *surveyed, own []table.Column, named []bool) bool {
	if s.dialect.Names == nil {
		return false
	}
	if !s.dialect.Named || !slices.Contains(named, true) {
		return true
	}
	for k, c := range f.declared {
		if named[k] && format.FindColumn(own, c.Name) != k {
			return false
		}
	}
	return len(own) == len(f.declared)
}

// summarize describes each block as the file's mean. It claims nothing that could prune.
func (f *file) summarize() {
	columns, blocks := make([]format.Summary, len(f.columns)), int64(max(len(f.blocks), 1))
	for k, field := range f.fields {
		if field != rawRecord {
			e := &f.evidence[field]
			columns[k] = format.Summary{NullCount: (f.rows - e.values) / blocks, Width: float64(e.bytes) / float64(max(e.values, 1))}
		}
		columns[k].Bytes = f.stored.Size / blocks / int64(len(columns))
	}
	for _, b := range f.blocks {
		f.summary = append(f.summary, format.Block{Rows: b.rows, Columns: columns, Sequential: true})
	}
}
