package fileoptions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
)

// keyPattern matches the first key of a list: a name, its direction, its nulls, and the comma after it.
var keyPattern = regexp.MustCompile(`(?i)^\s*(?:"((?:[^"]|"")+)"|([^\s,"]+))(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?\s*(,|$)`)

// ParseSortColumns reads a list like ORDER BY's. Unlike there, nulls are least unless stated.
func ParseSortColumns(option statement.Option) ([]SortColumn, error) {
	var keys []SortColumn
	for rest, more := option.Value, true; more; {
		m := keyPattern.FindStringSubmatch(rest)
		if m == nil {
			return nil, format.Invalid(option, "a list of column names, separated by commas")
		}
		key := SortColumn{Name: strings.ReplaceAll(m[1], `""`, `"`) + m[2]}
		key.Descending = strings.EqualFold(m[3], "desc")
		key.NullsFirst = strings.EqualFold(m[4], "first") || m[4] == "" && !key.Descending
		if slices.ContainsFunc(keys, func(k SortColumn) bool { return k.Name == key.Name }) {
			return nil, format.Invalid(option, "a list that names no column twice")
		}
		keys, rest, more = append(keys, key), rest[len(m[0]):], m[5] != ""
	}
	return keys, nil
}

// ParseOrder reads a sorted_by of some columns.
func ParseOrder(option statement.Option, columns []table.Column) ([]table.SortKey, error) {
	keys, err := ParseSortColumns(option)
	if err != nil {
		return nil, err
	}
	_, order, err := (&Options{SortedBy: keys}).Keys(columns)
	return order, err
}

// ParseColumns reads a list of some columns' names, and returns their places.
func ParseColumns(option statement.Option, columns []table.Column) (places []int, _ error) {
	names, err := parseNames(option)
	for i := 0; i < len(names) && err == nil; i++ {
		place := format.FindColumn(columns, names[i])
		if place < 0 {
			err = sqlerr.New(sqlerr.UndefinedColumn, "column %q named in option %q does not exist", names[i], option.Name)
		} else if slices.Contains(places, place) {
			err = format.Invalid(option, "a list that names no column twice")
		}
		places = append(places, place)
	}
	return places, err
}

var bareKey = regexp.MustCompile(`^\w+$`)

// QuoteKey quotes a name for a list of keys, which keeps the case of a bare one.
func QuoteKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Text spells the key as sorted_by does.
func (key SortColumn) Text() string {
	switch text := QuoteKey(key.Name); {
	case key.Descending && key.NullsFirst:
		return text + " DESC NULLS FIRST"
	case key.Descending:
		return text + " DESC"
	case key.NullsFirst:
		return text
	default:
		return text + " NULLS LAST"
	}
}

func parseNames(option statement.Option) ([]string, error) {
	keys, err := ParseSortColumns(option)
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
		if key.Descending || !key.NullsFirst {
			return nil, format.Invalid(option, "a list of column names, with no directions")
		}
	}
	return names, err
}

// Keys finds the columns of bucketed_by and sorted_by, and checks that those of hive_types exist.
func (o *Options) Keys(columns []table.Column) (buckets []int, order []table.SortKey, err error) {
	find := func(option, name string) int {
		column := format.FindColumn(columns, name)
		if column < 0 && err == nil {
			err = sqlerr.New(sqlerr.UndefinedColumn, "column %q named in option %q does not exist", name, option)
		}
		return column
	}
	for _, name := range o.BucketedBy {
		buckets = append(buckets, find("bucketed_by", name))
	}
	for _, member := range o.HiveTypes.Children {
		find("hive_types", member.Name)
	}
	for _, key := range o.SortedBy {
		order = append(order, table.SortKey{Column: find("sorted_by", key.Name), Direction: key.Direction})
	}
	return buckets, order, err
}
