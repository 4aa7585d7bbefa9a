package managed

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// The table properties that hold some of the options. Iceberg defines all but the last.
const (
	fanoutProperty     = "write.spark.fanout.enabled"
	keepProperty       = "history.expire.min-snapshots-to-keep"
	ageProperty        = "history.expire.max-snapshot-age-ms"
	autovacuumProperty = "pail.autovacuum-enabled"
)

// partitionPattern matches the first key of partitioned_by: a transform and its width, a name, and the comma after them.
var partitionPattern = regexp.MustCompile(`^\s*(?:(\w+)\s*\(\s*(?:(\d+)\s*,\s*)?)?(?:"((?:[^"]|"")+)"|([^\s,"()]+))\s*(\)?)\s*(,|$)`)

// options are those of WITH. They name columns by their place.
type options struct {
	partitioning       []table.PartitionKey
	order              []table.SortKey
	fanout, autovacuum bool
	// keepSnapshots is 0, and keepFor is nil, unless it is stated.
	keepSnapshots int
	keepFor       *time.Duration
}

// historyAge is how long a managed table keeps its past states. One that states only a number of snapshots keeps no others.
func (o options) historyAge() time.Duration {
	switch {
	case o.keepFor != nil:
		return *o.keepFor
	case o.keepSnapshots > 0:
		return 0
	}
	return usualHistory
}

// store records those options that are properties, and that a statement sets.
func (o options) store(d *metadata.Definition, a *statement.AlterTable) {
	put := func(option, property, value string, stated bool) {
		if !sets(a, option) {
			return
		}
		delete(d.Properties, property)
		if stated {
			d.Properties[property] = value
		}
	}
	put("fanout", fanoutProperty, strconv.FormatBool(o.fanout), true)
	put("autovacuum_enabled", autovacuumProperty, "false", !o.autovacuum)
	put("keep_snapshots", keepProperty, strconv.Itoa(o.keepSnapshots), o.keepSnapshots > 0)
	put("keep_for", ageProperty, strconv.FormatInt(o.historyAge().Milliseconds(), 10), o.keepFor != nil)
}

func optionsOf(d *metadata.Definition) options {
	o := options{fanout: d.Properties[fanoutProperty] != "false", autovacuum: d.Properties[autovacuumProperty] != "false"}
	o.keepSnapshots, _ = strconv.Atoi(d.Properties[keepProperty])
	if millis, err := strconv.ParseInt(d.Properties[ageProperty], 10, 64); err == nil {
		o.keepFor = new(time.Duration(min(millis, longestHistory.Milliseconds())) * time.Millisecond)
	}
	place := func(id int) int {
		return slices.IndexFunc(d.Schema(d.SchemaID).Fields, func(f metadata.Field) bool { return f.ID == id })
	}
	for _, key := range d.Keys(d.SpecID) {
		o.partitioning = append(o.partitioning, table.PartitionKey{Column: place(key.Field.SourceID), Transform: key.Transform})
	}
	for _, f := range d.Order(d.OrderID).Fields {
		direction, ofValues := f.Ordering()
		if !ofValues || place(f.SourceID) < 0 { // another writer's order is advice, which files need not follow
			o.order = nil
			break
		}
		o.order = append(o.order, table.SortKey{Column: place(f.SourceID), Direction: direction})
	}
	return o
}

// set takes an empty value for the option's default.
func (o *options) set(option statement.Option, columns []table.Column) (err error) {
	switch reset := strings.TrimSpace(option.Value) == ""; option.Name {
	case "partitioned_by":
		o.partitioning = nil
		if !reset {
			o.partitioning, err = parsePartitioning(option, columns)
		}
	case "sorted_by":
		o.order = nil
		if !reset {
			o.order, err = fileoptions.ParseOrder(option, columns)
		}
	case "fanout":
		o.fanout, err = parseFlag(option, reset)
	case "autovacuum_enabled":
		o.autovacuum, err = parseFlag(option, reset)
	case "keep_for":
		o.keepFor = nil
		if !reset {
			o.keepFor, err = parseAge(option)
		}
	case "keep_snapshots":
		o.keepSnapshots = 0
		if !reset {
			if o.keepSnapshots, err = strconv.Atoi(option.Value); err != nil || o.keepSnapshots < 1 {
				return format.Invalid(option, "a positive integer")
			}
		}
	default:
		return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter %q", option.Name).
			WithHint("A table takes location, partitioned_by, sorted_by, fanout, keep_for, keep_snapshots and autovacuum_enabled.")
	}
	return err
}

// parseFlag reads an option that is true by default.
func parseFlag(option statement.Option, reset bool) (bool, error) {
	if reset {
		return true, nil
	}
	flag, err := format.ParseBool(option)
	return err == nil && *flag, err
}

const longestHistory = 200 * 360 * 24 * time.Hour

func parseAge(option statement.Option) (*time.Duration, error) {
	v, err := codec.ParseText(types.Interval, option.Value, codec.DefaultStyle())
	days, micros := v.Interval.Span()
	// A bare number would be read as seconds, where days may be meant.
	_, notNumber := strconv.ParseFloat(option.Value, 64)
	if err != nil || notNumber == nil && days+micros > 0 || days < 0 || days > int64(longestHistory/(24*time.Hour)) {
		return nil, format.Invalid(option, "an interval with a unit, such as '7 days', of at most 200 years")
	}
	return new(time.Duration(days*datetime.MicrosPerDay+micros) * time.Microsecond), nil
}

func spellAge(age time.Duration) string {
	micros := age.Microseconds()
	v := datetime.Interval{Days: int32(micros / datetime.MicrosPerDay), Micros: micros % datetime.MicrosPerDay}
	return codec.Format(types.Interval, types.Value{Interval: v}, codec.DefaultStyle())
}

func parsePartitioning(option statement.Option, columns []table.Column) (keys []table.PartitionKey, err error) {
	invalid := format.Invalid(option, "a list of distinct keys, each a column or one of "+
		"bucket(N, column), truncate(N, column), year(column), month(column), day(column) and hour(column)")
	for rest, more := option.Value, true; more; {
		m := partitionPattern.FindStringSubmatch(rest)
		if m == nil || (m[1] == "") != (m[5] == "") {
			return nil, invalid
		}
		spelled := "identity"
		if m[1] != "" {
			spelled = strings.TrimSuffix(strings.ToLower(m[1]), "s") // Spark writes days(at)
		}
		if m[2] != "" {
			spelled += "[" + m[2] + "]"
		}
		transform, known := metadata.ParseTransform(spelled)
		name := strings.ReplaceAll(m[3], `""`, `"`) + m[4]
		key := table.PartitionKey{Column: format.FindColumn(columns, name), Transform: transform}
		// Iceberg takes one unit of time for a column.
		repeats := func(k table.PartitionKey) bool {
			return k == key || k.Column == key.Column && k.Kind >= layout.Year && key.Kind >= layout.Year
		}
		switch {
		case !known || slices.ContainsFunc(keys, repeats):
			return nil, invalid
		case key.Column < 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q named in option %q does not exist", name, option.Name)
		}
		keys, rest, more = append(keys, key), rest[len(m[0]):], m[6] != ""
	}
	return keys, nil
}

// check fails unless the keys suit their columns' types.
func (o options) check(columns []metadata.Column) error {
	for _, key := range o.partitioning {
		if c := &columns[key.Column]; !c.Applies(key.Transform) || !codec.Comparable(c.Type) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "cannot partition by %s, since the column is of type %s", key.Of(c.Name), c.Type.FullName())
		}
	}
	for _, key := range o.order {
		if c := &columns[key.Column]; c.Field.Type.Nested != nil || !codec.Comparable(c.Type) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "cannot sort by column %q, which is of type %s", c.Name, c.Type.FullName())
		}
	}
	return nil
}

// list spells those that differ from their defaults.
func (o options) list(columns []metadata.Column) (list []statement.Option) {
	var partitioning, order []string
	for _, key := range o.partitioning {
		partitioning = append(partitioning, key.Of(fileoptions.QuoteKey(columns[key.Column].Name)))
	}
	for _, key := range o.order {
		order = append(order, fileoptions.SortColumn{Name: columns[key.Column].Name, Direction: key.Direction}.Text())
	}
	add := func(name, value, usual string) {
		if value != usual {
			list = append(list, statement.Option{Name: name, Value: value})
		}
	}
	add("partitioned_by", strings.Join(partitioning, ", "), "")
	add("sorted_by", strings.Join(order, ", "), "")
	add("fanout", strconv.FormatBool(o.fanout), "true")
	add("keep_snapshots", strconv.Itoa(o.keepSnapshots), "0")
	if o.keepFor != nil {
		add("keep_for", spellAge(*o.keepFor), "")
	}
	add("autovacuum_enabled", strconv.FormatBool(o.autovacuum), "true")
	return list
}
