package types

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
)

// typeName captures a schema, a name, two numbers, the words about a time zone, and what makes an array.
var typeName = regexp.MustCompile(`^("?pg_catalog"? ?\. ?)?("[a-z0-9_]+"|[a-z0-9_ ]+?) ?` +
	`(?:\( ?(\d{1,9}) ?(?:, ?(-?\d{1,9}) ?)?\))?(?: ?\b(with[a-z ]+ zone))? ?((?:\[ ?\d* ?\] ?)*|\barray ?(?:\[ ?\d+ ?\])?)$`)

var aliases = map[string]string{
	"int": "int4", "decimal": "numeric", "dec": "numeric", "float": "float8",
	"char": "character", "nchar": "character", "national char": "character", "national character": "character",
	"char varying": "varchar", "nchar varying": "varchar", "national char varying": "varchar", "national character varying": "varchar",
}

const (
	minuteToSecond = datetime.MinuteField | datetime.SecondField
	hourToMinute   = datetime.HourField | datetime.MinuteField
)

var intervalFields = map[string]int{
	"interval":                  datetime.AllFields,
	"interval year":             datetime.YearField,
	"interval month":            datetime.MonthField,
	"interval day":              datetime.DayField,
	"interval hour":             datetime.HourField,
	"interval minute":           datetime.MinuteField,
	"interval second":           datetime.SecondField,
	"interval year to month":    datetime.YearField | datetime.MonthField,
	"interval day to hour":      datetime.DayField | datetime.HourField,
	"interval day to minute":    datetime.DayField | hourToMinute,
	"interval day to second":    datetime.DayField | datetime.HourField | minuteToSecond,
	"interval hour to minute":   hourToMinute,
	"interval hour to second":   datetime.HourField | minuteToSecond,
	"interval minute to second": minuteToSecond,
}

// Parse reads a built-in type as SQL writes it, such as numeric(10, 2)[].
func Parse(text string) (Type, error) {
	if m := typeName.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " ")); m != nil {
		var values []int
		for _, digits := range m[3:5] {
			if value, err := strconv.Atoi(digits); err == nil {
				values = append(values, value)
			}
		}
		name := strings.TrimSpace(m[2] + " " + m[5])
		if m[1] == "" { // after a schema, a name is no key word
			var err error
			if name, values, err = fromKeywords(name, values); err != nil {
				return Unknown, err
			}
		}
		for _, t := range All() {
			if strings.Trim(name, `"`) != t.CatalogName() && name != t.String() {
				continue
			}
			if values != nil {
				var err *sqlerr.Error
				if t, err = t.Modified(values...); err != nil {
					return Unknown, err
				}
			}
			if m[6] != "" {
				t = ArrayOf(t)
			}
			if t.OID() != 0 {
				return t, nil
			}
		}
	}
	return Unknown, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, text)
}

// fromKeywords turns the standard's ways to write a type into a name and the values of its modifier.
func fromKeywords(name string, values []int) (string, []int, error) {
	const float4Bits, float8Bits = 24, 53
	if fields, isInterval := intervalFields[name]; isInterval {
		if len(values) > min(fields&datetime.SecondField, 1) {
			return "", nil, sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "("`)
		}
		return "interval", append([]int{fields}, values...), nil
	}
	if name == "float" && len(values) == 1 {
		switch bits := values[0]; {
		case bits < 1:
			return "", nil, invalidModifier("precision for type float must be at least 1 bit")
		case bits > float8Bits:
			return "", nil, invalidModifier("precision for type float must be less than %d bits", float8Bits+1)
		case bits <= float4Bits:
			return "float4", nil, nil
		}
		return "float8", nil, nil
	}
	if name = cmp.Or(aliases[name], name); values == nil && (name == "character" || name == "bit") {
		values = []int{1}
	}
	return name, values, nil
}
