package metastore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/statement"
)

// reader is a file format with its options, as a record asks for it.
type reader struct {
	format  string
	options []statement.Option
}

func (r *reader) set(name, value string) {
	r.options = slices.DeleteFunc(r.options, func(o statement.Option) bool { return o.Name == name })
	r.options = append(r.options, statement.Option{Name: name, Value: value})
}

func className(qualified string) string { return qualified[strings.LastIndexByte(qualified, '.')+1:] }

// inputFormats are the classes that read all of a folder's files as they are. Others follow a manifest or a log, or read another container.
var inputFormats = []string{
	"MapredParquetInputFormat", "DeprecatedParquetInputFormat", "OrcInputFormat", "AvroContainerInputFormat",
	"TextInputFormat", "DeprecatedLzoTextInputFormat",
}

// readerOf returns that of the table's files, or of one partition's.
func (t *Table) readerOf(s *Storage) (reader, error) {
	if s.Unreadable != "" {
		return reader{}, fmt.Errorf("it has %s", s.Unreadable)
	}
	if t.provider() != "" {
		return sparkReader(t.provider(), t.Storage.SerDeParameters)
	}
	if s.InputFormat != "" && !slices.Contains(inputFormats, className(s.InputFormat)) {
		return reader{}, fmt.Errorf("it has the input format %s", s.InputFormat)
	}
	// Hive gives a SerDe the table's parameters too, and those win.
	properties := map[string]string{}
	maps.Copy(properties, s.SerDeParameters)
	maps.Copy(properties, t.Parameters)
	switch className(s.SerDe) {
	case "ParquetHiveSerDe":
		return reader{format: "parquet"}, refuseSet(properties, "parquet.column.index.access")
	case "OrcSerde":
		return reader{format: "orc"}, refuseSet(properties, "orc.force.positional.evolution")
	case "AvroSerDe":
		return reader{format: "avro"}, nil
	case "JsonSerDe":
		return jsonReader(properties)
	case "LazySimpleSerDe":
		return textReader(properties)
	case "OpenCSVSerde":
		return openCSVReader(properties), nil
	}
	return reader{}, fmt.Errorf("it has the SerDe %q", s.SerDe)
}

// refuseSet fails if a property is set that would give other rows than pail reads.
func refuseSet(properties map[string]string, names ...string) error {
	for _, name := range names {
		if value := properties[name]; value != "" && value != "0" && !strings.EqualFold(value, "false") {
			return fmt.Errorf("it has the property %s", name)
		}
	}
	return nil
}

func jsonReader(properties map[string]string) (reader, error) {
	r := reader{format: "json"}
	if strings.EqualFold(properties["ignore.malformed.json"], "true") {
		r.set("mode", "permissive")
	}
	refused := []string{"dots.in.keys", "timestamp.formats", "skip.header.line.count", "skip.footer.line.count"}
	for name := range properties {
		if strings.HasPrefix(name, "mapping.") {
			refused = append(refused, name)
		}
	}
	slices.Sort(refused)
	return r, refuseSet(properties, refused...)
}

func textReader(properties map[string]string) (reader, error) {
	r := reader{format: "hive_text"}
	for _, d := range []struct{ option, property string }{
		{"delimiter", cmp.Or(properties["field.delim"], properties["serialization.format"])},
		// Before its version 3, Hive misspells this one.
		{"collection_delimiter", cmp.Or(properties["collection.delim"], properties["colelction.delim"])},
		{"map_key_delimiter", properties["mapkey.delim"]},
		{"escape", properties["escape.delim"]},
	} {
		if d.property != "" {
			r.set(d.option, fmt.Sprintf(`\%03o`, delimiterOf(d.property)))
		}
	}
	for _, p := range [][2]string{
		{"null", "serialization.null.format"}, {"encoding", "serialization.encoding"},
		{"header_lines", "skip.header.line.count"}, {"footer_lines", "skip.footer.line.count"},
	} {
		if value, ok := properties[p[1]]; ok {
			r.set(p[0], value)
		}
	}
	if end := properties["line.delim"]; end != "" && delimiterOf(end) != '\n' {
		return r, fmt.Errorf("its lines end with %q", end)
	}
	return r, refuseSet(properties, "serialization.last.column.takes.rest", "timestamp.formats", "textinputformat.record.delimiter",
		"hive.lazysimple.extended_boolean_literal")
}

// delimiterOf reads a byte as Hive does: by its number, which is signed, or else as the low byte of the first character.
func delimiterOf(property string) byte {
	if n, err := strconv.ParseInt(property, 10, 8); err == nil {
		return byte(n)
	}
	return byte([]rune(property)[0])
}

// plainCSV returns a reader that goes by position, and leaves out no line that it is not told to.
func plainCSV() reader {
	r := reader{format: "csv"}
	for _, o := range [][2]string{{"header", "false"}, {"skip", "0"}, {"footer", "0"}, {"delimiter", ","}, {"quote", `"`}, {"decimal_separator", "."}} {
		r.set(o[0], o[1])
	}
	return r
}

// openCSVReader leaves the usual escapes to be inferred, as that SerDe takes both a doubled quote and a backslash.
func openCSVReader(properties map[string]string) reader {
	r := plainCSV()
	r.set("empty", "text")
	r.set("mode", "failfast")
	for _, p := range [][2]string{
		{"delimiter", "separatorChar"}, {"quote", "quoteChar"}, {"escape", "escapeChar"},
		{"skip", "skip.header.line.count"}, {"footer", "skip.footer.line.count"},
	} {
		if value := properties[p[1]]; value != "" && value != `\` {
			r.set(p[0], value)
		}
	}
	return r
}

// sparkIgnored are options of Spark's that only its writers use, or that have no effect once a table has a schema.
var sparkIgnored = []string{"path", "serialization.format", "compression", "mergeschema", "inferschema", "maxrecordsperfile", "quoteall"}

// sparkReader takes a provider's short name, or its package or class.
func sparkReader(provider string, written map[string]string) (r reader, err error) {
	switch name := strings.TrimSuffix(className(provider), "fileformat"); name {
	case "parquet", "orc", "avro":
		r.format = name
	case "json":
		r.format = name
		r.set("mode", "permissive")
	case "csv":
		r = plainCSV()
		r.set("escape", `\`)
		r.set("mode", "permissive")
	default:
		return r, fmt.Errorf("it is of Spark's data source %s", provider)
	}
	renamed := map[string]string{
		"sep": "delimiter", "delimiter": "delimiter", "quote": "quote", "escape": "escape", "nullvalue": "null",
		"mode": "mode", "encoding": "encoding", "charset": "encoding", "columnnameofcorruptrecord": "corrupt_record_column",
	}
	for _, spelled := range slices.Sorted(maps.Keys(written)) {
		name, value := strings.ToLower(spelled), written[spelled]
		isText := r.format == "csv" || r.format == "json"
		switch {
		case slices.Contains(sparkIgnored, name), strings.HasPrefix(name, r.format+"."), isText && name == "multiline":
		case r.format == "csv" && name == "header":
			if strings.EqualFold(value, "true") {
				r.set("skip", "1")
			}
		case isText && renamed[name] != "":
			r.set(renamed[name], value)
		default:
			return r, fmt.Errorf("it has Spark's option %s", spelled)
		}
	}
	return r, nil
}

// defaulted returns the columns to which a table's Avro schema may give another value than null, in a file that lacks them.
func (t *Table) defaulted(names []string) (columns []int) {
	property := func(name string) string { return cmp.Or(t.Parameters[name], t.Storage.SerDeParameters[name]) }
	var schema struct {
		Fields []struct {
			Name    string
			Default json.RawMessage
		}
	}
	literal := property("avro.schema.literal")
	unknown := property("avro.schema.url") != "" && literal == "" || literal != "" && json.Unmarshal([]byte(literal), &schema) != nil
	for i, name := range names {
		stated := false
		for _, f := range schema.Fields {
			stated = stated || strings.EqualFold(f.Name, name) && f.Default != nil && string(f.Default) != "null"
		}
		if unknown || stated {
			columns = append(columns, i)
		}
	}
	return columns
}
