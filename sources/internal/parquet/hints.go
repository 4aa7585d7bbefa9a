package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/julian"
)

// This file reads what writers record of the types that Parquet lacks.

// keyValues is the metadata that a writer adds to a footer.
type keyValues struct{ metadata.KeyValueMetadata }

func (k keyValues) lookUp(key string) (value string, present bool) {
	for _, pair := range k.KeyValueMetadata {
		if pair.Key == key {
			return pair.GetValue(), true
		}
	}
	return "", false
}

func (k keyValues) value(key string) string {
	value, _ := k.lookUp(key)
	return value
}

func (k keyValues) calendars() julian.Calendars { return julian.Of(k.lookUp) }

const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

// hasSparkVariants reports whether the file may have variants that Spark has not annotated, as 4.0 and 4.1 do not.
func (k keyValues) hasSparkVariants() bool {
	return strings.Contains(k.value(sparkSchemaKey), `ype":"variant"`) // of a field, an element or a map's value
}

// durationUnit is what the stored integers of a duration count.
type durationUnit uint8

// The first four are in the order of Arrow's TimeUnit.
const (
	inSeconds durationUnit = iota
	inMillis
	inMicros
	inNanos
	inMonths
)

// adoptDurations makes intervals of the integers and the times that their writer calls durations.
func (f *file) adoptDurations(keys keyValues) {
	for leaf, unit := range arrowDurations(keys.value("ARROW:schema"), len(f.leaves)) {
		if l := &f.leaves[leaf]; l.typ == types.Int8 {
			l.becomeDuration(unit)
		}
	}
	if schema := keys.value(sparkSchemaKey); strings.Contains(schema, `"interval `) {
		var root sparkType
		_ = json.Unmarshal([]byte(schema), &root) // the columns of a malformed one keep their stored types
		f.adoptSparkIntervals(&field{kind: recordField, children: f.fields}, &root)
	}
	if schema := keys.value("pandas"); strings.Contains(schema, "timedelta64") {
		f.adoptTimedeltas(schema)
	}
}

func (l *leaf) becomeDuration(unit durationUnit) {
	l.typ, l.convert, l.unit = types.Interval, convertDuration, unit
}

// adoptTimedeltas serves fastparquet, which stores a duration as a time, though it may be negative or longer than a day.
func (f *file) adoptTimedeltas(schema string) {
	var frame struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	_ = json.Unmarshal([]byte(schema), &frame) // the columns of a malformed one keep their stored types
	durations := map[string]bool{}
	for _, c := range frame.Columns {
		durations[c.Name] = strings.HasPrefix(c.Type, "timedelta64")
	}
	units := map[conversion]durationUnit{convertMillis: inMillis, convertNothing: inMicros, convertNanos: inNanos}
	for _, own := range f.fields {
		if own.kind != scalarField || !durations[own.name] {
			continue
		}
		if l := &f.leaves[own.firstLeaf]; l.typ == types.Time {
			l.becomeDuration(units[l.convert])
		}
	}
}

// sparkType is a type in Spark's JSON: a name, or a struct, an array or a map.
type sparkType struct {
	name   string
	nested struct {
		Fields                          []struct{ Type *sparkType }
		ElementType, KeyType, ValueType *sparkType
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *sparkType) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &t.name)
	}
	return json.Unmarshal(data, &t.nested)
}

// adoptSparkIntervals finds intervals of days to seconds, stored as microseconds, and of years to months, as months.
func (f *file) adoptSparkIntervals(own *field, t *sparkType) {
	if t == nil {
		return
	}
	var parts []*sparkType
	switch own.kind {
	case scalarField:
		if l := &f.leaves[own.firstLeaf]; strings.HasPrefix(t.name, "interval ") && l.typ == types.Int8 {
			l.becomeDuration(inMicros)
		} else if strings.HasPrefix(t.name, "interval ") && l.typ == types.Int4 {
			l.becomeDuration(inMonths)
		}
	case listField:
		parts = []*sparkType{t.nested.ElementType}
	case mapField:
		parts = []*sparkType{t.nested.KeyType, t.nested.ValueType}
	default:
		for _, member := range t.nested.Fields {
			parts = append(parts, member.Type)
		}
	}
	for i := 0; len(parts) == len(own.children) && i < len(parts); i++ {
		f.adoptSparkIntervals(&own.children[i], parts[i])
	}
}

// greatestStored is how DuckDB stores an infinite date or timestamp. Its negative is minus infinity.
func (l *leaf) greatestStored() int64 {
	if l.stored == storedInt32 {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// findInfinities marks the dates and timestamps whose statistics do not rule infinities out. The others are spared the search.
func (f *file) findInfinities(meta *metadata.FileMetaData) {
	for i := range f.leaves {
		l := &f.leaves[i]
		if l.typ != types.Date && l.typ != types.Timestamp && l.typ != types.Timestamptz || l.stored == storedInt96 {
			continue
		}
		for _, group := range meta.RowGroups {
			if i >= len(group.Columns) || group.NumRows == 0 {
				continue
			}
			stats := group.Columns[i].MetaData.Statistics
			finite := stats != nil && (l.isFinite(stats.MinValue) && l.isFinite(stats.MaxValue) ||
				l.isFinite(stats.Min) && l.isFinite(stats.Max) || stats.GetNullCount() == group.Columns[i].MetaData.NumValues)
			l.mayBeInfinite = l.mayBeInfinite || !finite
		}
	}
}

func (l *leaf) isFinite(bound []byte) bool {
	if len(bound) != l.Width {
		return false
	}
	v := int64(int32(binary.LittleEndian.Uint32(bound)))
	if l.stored == storedInt64 {
		v = int64(binary.LittleEndian.Uint64(bound))
	}
	return -l.greatestStored() < v && v < l.greatestStored()
}
