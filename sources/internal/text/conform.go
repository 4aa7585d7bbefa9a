package text

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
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
	summary  []format.Block
	// distinct estimates each column's values in the whole table.
	distinct []float64
}

// Columns implements format.File.
func (f *file) Columns() []table.Column { return f.columns }

// Blocks implements format.File.
func (f *file) Blocks() []format.Block { return f.summary }

var totalLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|gesamt|totale?|totaal)\s*:?\s*$`)

// Doubt implements format.Conformed.
func (f *file) Doubt() *sqlerr.Error {
	if f.dialect.Units != "" {
		return sqlerr.New(sqlerr.Warning, "the first row of file %q looks like units, such as %q, and is read as a row", f.stored.Path, f.dialect.Units).
			WithHint("To leave it out, declare the columns, with the options header 'false' and skip '2'.")
	}
	if !f.dialect.Header || f.rows < 2 || !totalLabel.MatchString(f.lastLabel) {
		return nil
	}
	return sqlerr.New(sqlerr.Warning, "the last row of file %q looks like a total, and is read as a row", f.stored.Path).
		WithHint("Leave it out with a condition on its label, %q.", f.lastLabel)
}

// DistinctInTable implements format.Conformed.
func (f *file) DistinctInTable(column int) float64 { return f.distinct[column] }

// Distinct implements format.File.
func (*file) Distinct(context.Context, int, int) int64 { return 0 }

// Conform implements format.Conformer.
func (f *Format) Conform(files []format.File) {
	all := make([]*surveyed, len(files))
	for i, described := range files {
		all[i] = described.(*file).surveyed
	}
	for i, conformed := range f.conform(all) {
		files[i] = conformed
	}
}

// conform gives each column the type that its values in all the files fit.
func (f *Format) conform(all []*surveyed) []*file {
	files, joint := make([]*file, len(all)), map[string]*evidence{}
	named, flawed := f.namedAnywhere(all), false
	for i, s := range all {
		files[i], flawed = f.place(s, named), flawed || s.flawed > 0
		for k, c := range files[i].columns {
			if joint[c.Name] == nil {
				joint[c.Name] = &evidence{}
			}
			joint[c.Name].add(&s.evidence[files[i].fields[k]])
		}
	}
	convention := f.convention(all, joint)
	distinct := map[string]float64{}
	for name, e := range joint {
		distinct[name] = e.distinct.count()
	}
	for _, conformed := range files {
		conformed.distinct = make([]float64, len(conformed.columns)+1)
		for k, c := range conformed.columns {
			conformed.distinct[k] = distinct[c.Name]
			t, notation := joint[c.Name].resolve(convention, conformed.dialect.Markup)
			if f.inferred {
				conformed.columns[k].Type = t
			}
			if t = conformed.columns[k].Type; convention == spell.CommaStated && t.Category() == types.NumberCategory {
				notation = spell.European
			}
			conformed.readings = append(conformed.readings, spell.Reading{Type: t, Notation: notation, Convention: convention, DateFormat: f.options.DateFormat})
		}
		if corrupt := f.corruptColumn(flawed); corrupt != nil {
			conformed.columns, conformed.fields = append(conformed.columns, *corrupt), append(conformed.fields, rawRecord)
			conformed.readings = append(conformed.readings, spell.Reading{Type: corrupt.Type, Notation: spell.Plain})
		}
		conformed.summarize()
	}
	return files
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

func (f *Format) convention(all []*surveyed, joint map[string]*evidence) spell.Convention {
	switch {
	case f.options.DecimalSeparator == ",":
		return spell.CommaStated
	case f.options.DecimalSeparator == ".":
		return spell.PointStated
	}
	least := spell.PointLikely
	if slices.ContainsFunc(all, func(s *surveyed) bool { return s.dialect.DecimalComma }) {
		least = spell.CommaPossible
	}
	shown := least
	for _, e := range joint {
		shown = max(shown, (^e.excluded).Shows(least))
	}
	return shown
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
		if e := &s.evidence[field]; s.dialect.Names == nil && !e.present() || s.dialect.Header && name == "" && e.bytes == 0 {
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
	if !s.dialect.Header || !slices.Contains(named, true) {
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
