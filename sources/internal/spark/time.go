package spark

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

var timeRules = rules{
	"+(date,int)":        addDays("unix_date($1) + bigint($2)"),
	"+(int,date)":        addDays("unix_date($2) + bigint($1)"),
	"-(date,int)":        addDays("unix_date($1) - bigint($2)"),
	"-(date,date)":       like("datediff($1, $2)"),
	"+(date,interval)":   shift(0, "+"),
	"+(interval,date)":   shift(1, "+"),
	"-(date,interval)":   shift(0, "-"),
	"+(moment,interval)": zoned(shift(0, "+")),
	"+(interval,moment)": zoned(shift(1, "+")),
	"-(moment,interval)": zoned(shift(0, "-")),
	"-(moment,moment)":   elapsed,

	"extract(text,date)":       extract,
	"extract(text,moment)":     zoned(extract),
	"extract(text,interval)":   extract,
	"date_part(text,date)":     extract,
	"date_part(text,moment)":   zoned(extract),
	"date_part(text,interval)": extract,
	"date_trunc(text,moment)":  zoned(truncate),
	"timezone(text,moment)":    atUTC,
	"to_char(moment,text)":     zoned(format),
}

// zoned refuses a call that depends on the time zone, unless that is UTC: the engines' tables of zones may differ.
func zoned(inUTC rule) rule {
	return func(c *call) (remote.Term, error) {
		instant := func(e plan.Expr) bool { return e.ResultType().ID == types.TimestamptzID }
		if !c.inUTC && (instant(c.Call) || slices.ContainsFunc(c.Args, instant)) {
			return remote.Term{}, noExactMatch("the calendar of a time zone other than UTC")
		}
		return inUTC(c)
	}
}

func datetimeText(micros int64, layout string) string {
	return datetime.ToTime(micros).UTC().Format(layout)
}

func addDays(day string) rule {
	const first, last = -2_440_588, 2_145_042_905 // 4714 BC and AD 5874897
	return like(fmt.Sprintf("if(%s NOT BETWEEN %d AND %d, %s, date_from_unix_date(int(%[1]s)))",
		day, first, last, raise(sqlerr.DatetimeFieldOverflow, "date out of range")))
}

// shift adds or subtracts a literal interval that is too short to take an ordinary moment out of range.
func shift(moment int, operator string) rule {
	const longest = 200 * 366 // days
	return func(c *call) (remote.Term, error) {
		v, fixed := c.constant(1 - moment)
		by := v.Interval
		if days := []int64{int64(by.Months) * 31, int64(by.Days), by.Micros / datetime.MicrosPerDay}; !fixed || slices.Max(days) > longest || slices.Min(days) < -longest {
			return c.refuse()
		}
		return c.spell(fmt.Sprintf("(CAST($%d AS %s) %s make_interval(0, %d, 0, %d, 0, 0, %sBD))",
			moment+1, typeName(c.Type), operator, by.Months, by.Days, numeric.FromScaled(by.Micros, 6)))
	}
}

func elapsed(c *call) (remote.Term, error) {
	return c.spell("if($3 IS NULL, NULL, named_struct('months', 0, 'days', int($3 div 86400000000), 'micros', $3 % 86400000000))",
		c.fill("(unix_micros(timestamp($1)) - unix_micros(timestamp($2)))"))
}

// field is a part of a value, as a count of units or, if it has a scale, of millionths.
type field struct {
	pattern string
	shape
}

// PostgreSQL has no year 0.
const yearOf = "if(year($1) > 0, year($1), year($1) - 1)"

var (
	dayFields = map[string]field{
		"year": {yearOf, shape{whole: 7}}, "quarter": {"quarter($1)", shape{whole: 1}}, "month": {"month($1)", shape{whole: 2}},
		"week": {"weekofyear($1)", shape{whole: 2}}, "day": {"day($1)", shape{whole: 2}}, "doy": {"dayofyear($1)", shape{whole: 3}},
		"dow": {"(dayofweek($1) - 1)", shape{whole: 1}}, "isodow": {"(weekday($1) + 1)", shape{whole: 1}},
	}
	fieldsOf = map[kind]map[string]field{
		dateKind: {"epoch": {"(unix_date($1) * 86400L)", shape{whole: 15}}},
		momentKind: {
			"hour": {"hour($1)", shape{whole: 2}}, "minute": {"minute($1)", shape{whole: 2}},
			"second": {"pmod(unix_micros(timestamp($1)), 60000000)", shape{whole: 2, scale: 6}},
			"epoch":  {"unix_micros(timestamp($1))", shape{whole: 13, scale: 6}},
		},
		intervalKind: {
			"day": {"$1.days", shape{whole: 10}}, "hour": {"($1.micros div 3600000000)", shape{whole: 10}},
			"minute": {"($1.micros div 60000000 % 60)", shape{whole: 2}},
			"epoch":  {"(($1.months div 12 * 31557600BD + ($1.months % 12 * 30BD + $1.days) * 86400BD) * 1000000BD + $1.micros)", shape{whole: 17, scale: 6}},
		},
	}
)

func extract(c *call) (remote.Term, error) {
	unit, _ := c.constant(0)
	name, from := strings.ToLower(unit.String), kindOf(c.args[1].Type)
	f, ok := fieldsOf[from][name]
	if !ok && from != intervalKind {
		f, ok = dayFields[name]
	}
	count := fill(f.pattern, c.args[1].SQL)
	switch {
	case !ok:
		return c.refuse()
	case c.Type.IsFloat() && f.scale == 0:
		return c.spell("double($3)", count)
	case c.Type.IsFloat() && from == momentKind && name == "epoch":
		return c.spell("(double($3) / 1e6)", count)
	case c.Type.IsFloat(): // its rounding follows from how PostgreSQL adds the parts
		return c.refuse()
	case f.scale > 0:
		count = fill("($1 * 0.000001BD)", count)
	}
	return f.converted(count)
}

func truncate(c *call) (remote.Term, error) {
	unit, _ := c.constant(0)
	name := strings.ToLower(unit.String)
	if !slices.Contains([]string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}, name) {
		return c.refuse()
	}
	return narrowed("date_trunc('" + name + "', timestamp($2))")(c)
}

func atUTC(c *call) (remote.Term, error) {
	if zone, _ := c.constant(0); !strings.EqualFold(zone.String, "UTC") {
		return c.refuse()
	}
	return narrowed("$2")(c)
}

// templates are the parts of to_char's patterns that are numbers.
var templates = map[string]string{
	"YYYY": "lpad(abs(" + yearOf + "), greatest(4, char_length(abs(" + yearOf + "))), '0')", "Q": "string(quarter($1))",
	"MM": "lpad(month($1), 2, '0')", "DD": "lpad(day($1), 2, '0')",
	"HH24": "lpad(hour($1), 2, '0')", "MI": "lpad(minute($1), 2, '0')", "SS": "lpad(second($1), 2, '0')",
}

// format takes patterns of templates between punctuation.
func format(c *call) (remote.Term, error) {
	const punctuation = "-/:. "
	pattern, _ := c.constant(1)
	var parts []string
	for rest := pattern.String; rest != ""; {
		word := rest[:max(strings.IndexAny(rest+" ", punctuation), 1)]
		part, known := templates[word]
		if rest = rest[len(word):]; strings.Contains(punctuation, word) {
			part, known = "if($1 IS NULL, NULL, '"+word+"')", true
		}
		if !known {
			return c.refuse()
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return c.refuse()
	}
	return c.spell("concat(" + strings.Join(parts, ", ") + ")")
}
