package files

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/spell"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// matcher finds a table's columns in its files and their folders.
type matcher interface {
	// inFile returns, for each of the table's columns, the file's or -1.
	inFile(own []table.Column) []int
	// ofFolder returns the table's column for the key of a key=value folder, or -1.
	ofFolder(key string) int
}

// declaredColumns are found by name, in another letter case if need be.
type declaredColumns []table.Column

func (d declaredColumns) inFile(own []table.Column) []int {
	places := make([]int, len(d))
	for i, c := range d {
		places[i] = i
		if i >= len(own) || own[i].Name != c.Name {
			places[i] = format.FindColumn(own, c.Name)
		}
	}
	return places
}

func (d declaredColumns) ofFolder(key string) int {
	if found := format.FindColumn(d, key); found >= 0 {
		return found
	}
	return format.FindColumn(d, format.Clip(key))
}

// inferredColumns are those of all the files, and then those of their folders.
type inferredColumns struct {
	columns []table.Column
	// places and folderPlaces give the column of each spelling of a name.
	places, folderPlaces map[string]int
	// typedByFolders has the columns whose type no file gives.
	typedByFolders map[int]bool
}

func (in *inferredColumns) inFile(own []table.Column) []int {
	places := slices.Repeat([]int{-1}, len(in.columns))
	for i, c := range own {
		places[in.places[c.Name]] = i
	}
	return places
}

func (in *inferredColumns) ofFolder(key string) int { return in.folderPlaces[key] }

func inferColumns(files []*dataFile) *inferredColumns {
	in := &inferredColumns{places: map[string]int{}, folderPlaces: map[string]int{}, typedByFolders: map[int]bool{}}
	in.nameColumns(files)
	if len(in.columns) == 0 {
		return in
	}
	in.typeColumns(files)
	in.addFolders(files)
	format.Shorten(in.columns)
	return in
}

// nameColumns makes one column of names that differ only in case, as Spark and DuckDB do, with the first spelling.
// They stay apart if some file has two of them.
func (in *inferredColumns) nameColumns(files []*dataFile) {
	var schemas [][]table.Column
	for _, f := range files {
		schemas = append(schemas, f.ownColumns())
	}
	schemas = slices.CompactFunc(schemas, func(a, b []table.Column) bool {
		return slices.EqualFunc(a, b, func(x, y table.Column) bool { return x.Name == y.Name })
	})
	apart, folded := map[string]bool{}, map[string]int{}
	for _, own := range schemas {
		seen := make(map[string]bool, len(own))
		for _, c := range own {
			lower := strings.ToLower(c.Name)
			apart[lower], seen[lower] = apart[lower] || seen[lower], true
		}
	}
	for _, own := range schemas {
		for _, c := range own {
			if _, known := in.places[c.Name]; known {
				continue
			}
			lower := strings.ToLower(c.Name)
			if _, known := folded[lower]; !known || apart[lower] {
				folded[lower] = in.add(c.Name)
			}
			in.places[c.Name] = folded[lower]
		}
	}
}

func (in *inferredColumns) add(name string) int {
	in.columns = append(in.columns, table.Column{Name: name, FromFile: true})
	return len(in.columns) - 1
}

// typeColumns widens each column to hold every file's values. A file in which the column is all null counts only if
// that is so in every file, or if it merely widens the others' type: pandas calls an empty column double, whatever it holds on other days.
func (in *inferredColumns) typeColumns(files []*dataFile) {
	ofEmpty := make([]types.Type, len(in.columns))
	for _, f := range files {
		for i, c := range f.ownColumns() {
			merged := &in.columns[in.places[c.Name]].Type
			if f.lacksValues(i) {
				merged = &ofEmpty[in.places[c.Name]]
			}
			*merged = coerce.Widen(*merged, c.Type)
		}
	}
	for i, empty := range ofEmpty {
		merged := &in.columns[i].Type
		if *merged == types.Unknown || merged.ID == empty.ID && empty.ID != types.ArrayID || merged.IsInteger() && empty.IsInteger() {
			*merged = coerce.Widen(*merged, empty)
		}
	}
}

// addFolders gives each key a column. A folder replaces the values of a file's column only if it has exactly its name.
func (in *inferredColumns) addFolders(files []*dataFile) {
	texts, folded := map[int][]string{}, map[string]int{}
	for _, f := range files {
		for _, p := range f.folders {
			column, known := in.folderPlaces[p.Key]
			if !known {
				lower := strings.ToLower(p.Key)
				if column, known = in.places[p.Key]; !known {
					if column, known = folded[lower]; !known {
						column = in.add(p.Key)
					}
				}
				in.folderPlaces[p.Key], folded[lower] = column, column
			}
			if !p.Null {
				texts[column] = append(texts[column], p.Text)
			}
		}
	}
	recorded := layoutRecordedIn(files)
	for i, c := range in.columns {
		if c.Type != types.Unknown {
			continue
		}
		values := slices.Compact(texts[i])
		if t, ok := recorded.folderType(c.Name, values); ok {
			in.columns[i].Type = t
		} else {
			in.columns[i].Type, in.typedByFolders[i] = folderType(values), true
		}
	}
}

// folderType returns the narrowest type that holds the values of a key's folders, exactly.
func folderType(texts []string) types.Type {
	texts = slices.DeleteFunc(texts, folder.IsNullWord)
	rounded := func(text string) bool {
		exact, err := numeric.Parse(text)
		return err == nil && exact.Trim().String() != coerce.NumericOfFloat(exact.Float64(), types.Float8).Trim().String()
	}
	t := spell.PlainType(texts)
	if t == types.Float8 && slices.ContainsFunc(texts, rounded) {
		return types.Numeric
	}
	return t
}
