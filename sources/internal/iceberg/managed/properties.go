package managed

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parquet/write"
)

// The sizes that hold unless a table's properties give others.
const (
	usualFileBytes  = 256 << 20
	usualGroupBytes = 128 << 20
)

// These and a column's name, with dots between its levels, are the properties of single columns.
const (
	metricsPrefix        = "write.metadata.metrics.column."
	statisticsPrefix     = "write.parquet.stats-enabled.column."
	bloomPrefix          = "write.parquet.bloom-filter-enabled.column."
	falsePositivesPrefix = "write.parquet.bloom-filter-fpp.column."
	distinctPrefix       = "write.parquet.bloom-filter-ndv.column."
)

var columnPrefixes = []string{metricsPrefix, statisticsPrefix, bloomPrefix, falsePositivesPrefix, distinctPrefix}

// properties reads a table's properties, and keeps the first failure.
type properties struct {
	values map[string]string
	err    error
}

// first returns the first of some names that is set, or else "", which never is.
func (p *properties) first(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return p.values[name] != "" }); i >= 0 {
		return names[i]
	}
	return ""
}

func (p *properties) invalid(name, want string) {
	err := sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for table property %q: %q", name, p.values[name])
	p.err = cmp.Or[error](p.err, err.WithHint("It must be %s.", want))
}

func (p *properties) unsupported(name string) {
	p.err = cmp.Or[error](p.err, sqlerr.Unsupported("writing to a table whose %s is %q", name, p.values[name]))
}

// number returns usual for a property that is not set.
func (p *properties) number(name string, least, usual int64) int64 {
	if p.values[name] == "" {
		return usual
	}
	n, err := strconv.ParseInt(p.values[name], 10, 64)
	if err != nil || n < least {
		p.invalid(name, "an integer of at least "+strconv.FormatInt(least, 10))
		return usual
	}
	return n
}

// choice returns the first of the choices for a property that is not set.
func (p *properties) choice(name string, choices ...string) string {
	value := strings.ToLower(cmp.Or(p.values[name], choices[0]))
	if !slices.Contains(choices, value) {
		p.invalid(name, strings.Join(choices, " or "))
	}
	return value
}

func (p *properties) flag(name string, usual bool) bool {
	return p.choice(name, strconv.FormatBool(usual), strconv.FormatBool(!usual)) == "true"
}

func (p *properties) fileBytes() int64 {
	return p.number("write.target-file-size-bytes", 1, usualFileBytes)
}

// copiesOnWrite reports whether a statement rewrites the files that lose rows. That is Iceberg's default, and all readers
// understand it, so a catalog's table gets files of deletes only if it asks for them.
func copiesOnWrite(d *metadata.Definition, mode statement.WriteMode) (bool, error) {
	p := properties{values: d.Properties}
	chosen := p.choice("write."+string(mode)+".mode", "copy-on-write", "merge-on-read")
	return chosen == "copy-on-write", p.err
}

// fileSettings say how a table's files of data, or of position deletes, are written.
type fileSettings struct {
	columns []metadata.Column
	// sources has, for each of the schema's columns, the place of the table's that it is made from.
	sources               []int
	schema                *write.Schema
	encoding              write.Options
	fileBytes, groupBytes int64
	placement             placement
	// metrics are by field ID.
	metrics map[int]metricsMode
}

func settingsOf(folder *iceberg.Folder, d *metadata.Definition, content metadata.Content) (_ *fileSettings, err error) {
	p := &properties{values: d.Properties}
	// Most properties have a counterpart that overrides them for files of deletes.
	named := func(rest string) string {
		if content == metadata.Data {
			return "write." + rest
		}
		return p.first("write.delete."+rest, "write."+rest)
	}
	if name := named("format.default"); !strings.EqualFold(cmp.Or(p.values[name], "parquet"), "parquet") {
		p.unsupported(name)
	}
	if name := p.first("write.location-provider.impl", "encryption.key-id"); name != "" {
		p.unsupported(name)
	}
	s := &fileSettings{
		groupBytes: p.number(named("parquet.row-group-size-bytes"), 1, usualGroupBytes),
		placement:  p.placement(folder),
		encoding: write.Options{
			Compression:     p.compression(named("parquet.compression-codec"), named("parquet.compression-level")),
			PageBytes:       p.number(named("parquet.page-size-bytes"), 1, 0),
			DictionaryBytes: p.number(named("parquet.dict-size-bytes"), 1, 0),
			MaxBloomBytes:   p.number("write.parquet.bloom-filter-max-bytes", 32, 0),
		},
	}
	if content == metadata.Data {
		s.columns, s.fileBytes = d.Columns(d.SchemaID), p.fileBytes()
		s.metrics, s.encoding.Leaves = p.metrics(d, folder.Managed), p.leafOptions(d)
	} else { // a data file's deletes stay together
		s.columns, s.fileBytes = iceberg.PositionColumns(), math.MaxInt64
		s.metrics = map[int]metricsMode{metadata.DeletedPathID: fullMetrics, metadata.DeletedPositionID: fullMetrics}
	}
	var stored []write.Column
	for i, c := range s.columns {
		stored, s.sources = append(stored, storedAs(c.Field)), append(s.sources, i)
		if c.Adapted() {
			stored, s.sources = append(stored, storedAs(c.ExactField())), append(s.sources, i)
		}
	}
	s.schema, err = write.NewSchema(stored)
	return s, cmp.Or(p.err, err)
}

// compression is nil if the choice is the writer's.
func (p *properties) compression(codecName, levelName string) *write.Compression {
	if p.values[codecName] == "" && p.values[levelName] == "" {
		return nil
	}
	c := write.CompressionNamed(cmp.Or(p.values[codecName], "zstd")) // which is Iceberg's default
	if c == nil {
		p.unsupported(codecName)
	} else if text := p.values[levelName]; text != "" {
		level, err := strconv.Atoi(text)
		if err != nil || !c.SetLevel(level) {
			p.invalid(levelName, "one of the codec's levels")
		}
	}
	return c
}

// columnNames returns what a property may call a field. The struct that is a list's element or a map's value may go unnamed.
func columnNames(path []metadata.Field) []string {
	var full, short []string
	for i, f := range path {
		full = append(full, f.Name)
		isEntry := i > 0 && path[i-1].Type.Nested.Fields == nil && f.Name != "key"
		if !isEntry || f.Type.Nested == nil || f.Type.Nested.Fields == nil {
			short = append(short, f.Name)
		}
	}
	return []string{strings.Join(full, "."), strings.Join(short, ".")}
}

// ofColumn returns the name of a field's property, if that is set.
func (p *properties) ofColumn(prefix string, path []metadata.Field) string {
	names := columnNames(path)
	return p.first(prefix+names[0], prefix+names[1])
}

func (p *properties) leafOptions(d *metadata.Definition) map[int]write.LeafOptions {
	leaves := map[int]write.LeafOptions{}
	metadata.Walk(d.Schema(d.SchemaID).Fields, func(path []metadata.Field) {
		leaf := write.LeafOptions{
			NoStatistics: !p.flag(p.ofColumn(statisticsPrefix, path), true),
			Bloom:        p.flag(p.ofColumn(bloomPrefix, path), false),
			Distinct:     min(p.number(p.ofColumn(distinctPrefix, path), 1, 0), math.MaxInt32),
		}
		if name := p.ofColumn(falsePositivesPrefix, path); name != "" {
			rate, _ := strconv.ParseFloat(p.values[name], 64)
			leaf.FalsePositives = rate
			if !(rate > 0 && rate < 1) {
				p.invalid(name, "between 0 and 1")
			}
		}
		leaves[path[len(path)-1].ID] = leaf
	})
	return leaves
}
