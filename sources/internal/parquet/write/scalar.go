package write

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// misfit says why a part of a value cannot be stored. Its path grows as it is handed up to the column.
type misfit struct {
	code               sqlerr.Code
	reason, path, hint string
}

func misfitf(code sqlerr.Code, format string, args ...any) *misfit {
	return &misfit{code: code, reason: fmt.Sprintf(format, args...)}
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// underKey and underIndex put a step before the path, as jsonpath spells it. m may be nil.
func (m *misfit) underKey(key string) *misfit {
	if m != nil {
		if !plainKey.MatchString(key) {
			key = strconv.Quote(key)
		}
		m.path = "." + key + m.path
	}
	return m
}

func (m *misfit) underIndex(i int) *misfit {
	if m != nil {
		m.path = "[" + strconv.Itoa(i) + "]" + m.path
	}
	return m
}

func (m *misfit) in(column string) error {
	err := sqlerr.New(m.code, "a value does not fit column %q at %s%s: %s", column, column, m.path, m.reason)
	err.Hint = m.hint
	return err
}

func wrongKind(wanted jsonb.Kind, v jsonb.Value) *misfit {
	return misfitf(sqlerr.DatatypeMismatch, "expected a JSON %s, but got a JSON %s", wanted, v.Kind())
}

func (c *Column) checkNull() *misfit {
	if c.Required {
		return misfitf(sqlerr.NotNullViolation, "it is required, but is missing or null")
	}
	return nil
}

func (c *Column) checkLength(raw string) *misfit {
	if c.Length > 0 && len(raw) != c.Length {
		return misfitf(sqlerr.StringDataLengthMismatch, "it must have %d bytes, but has %d", c.Length, len(raw))
	}
	return nil
}

// scalarOf is the inverse of codec.AddScalar. It takes only what would be read back as the same value.
func (c *Column) scalarOf(v jsonb.Value, style *codec.Style) (types.Value, *misfit) {
	wanted := jsonb.StringKind
	switch {
	case c.Type == types.Bool:
		wanted = jsonb.BoolKind
	case c.Type.IsFloat() && v.Kind() == jsonb.StringKind && isNotFinite(v.Text()):
	case c.isNumber():
		wanted = jsonb.NumberKind
	}
	switch {
	case v.Kind() != wanted:
		return types.Null, wrongKind(wanted, v)
	case wanted == jsonb.BoolKind:
		return types.Value{Bool: v.Bool()}, nil
	case wanted == jsonb.NumberKind:
		return c.numberOf(v.Number())
	}
	return c.parse(v.Text(), style)
}

func (c *Column) isNumber() bool {
	return c.Type.IsInteger() || c.Type.IsFloat() || c.Type.ID == types.NumericID
}

// isNotFinite reports whether a string is one that stands for a float which JSON lacks.
func isNotFinite(text string) bool { return text == "NaN" || text == "Infinity" || text == "-Infinity" }

// The forms of ISO 8601. PostgreSQL's others depend on settings or on the clock, or drop a part of what is written.
const (
	dateForm = `\d{4,}-\d\d-\d\d`
	timeForm = `([01]\d|2[0-3]):\d\d(:[0-5]\d(\.\d{1,6}0*)?)?`
)

var timeForms = map[types.Type]struct {
	pattern *regexp.Regexp
	example string
}{
	types.Date:      {regexp.MustCompile(`^` + dateForm + `( BC)?$`), "2024-02-29"},
	types.Time:      {regexp.MustCompile(`^` + timeForm + `$`), "13:45:00.123456"},
	types.Timestamp: {regexp.MustCompile(`^` + dateForm + `([T ]` + timeForm + `)?( BC)?$`), "2024-02-29T13:45:00.123456"},
	types.Timestamptz: {
		regexp.MustCompile(`^` + dateForm + `[T ]` + timeForm + `(Z|[+-]\d\d(:?\d\d){0,2})( BC)?$`), "2024-02-29T13:45:00.123456+01:00",
	},
}

// parse is the inverse of codec.ScalarText.
func (c *Column) parse(text string, style *codec.Style) (types.Value, *misfit) {
	if c.Type == types.Text {
		return types.Value{String: text}, nil
	}
	if form, isTime := timeForms[c.Type]; isTime && !form.pattern.MatchString(text) {
		m := misfitf(sqlerr.InvalidDatetimeFormat, "%q is not a %s that can be stored exactly", text, c.Type)
		m.hint = fmt.Sprintf("Write it like %s, with no further digits.", form.example)
		return types.Null, m
	}
	read := c.Type
	if c.isNumber() && (!c.Type.IsFloat() || !isNotFinite(text)) {
		read = types.Numeric
	}
	v, err := codec.ParseText(read, text, style)
	switch {
	case err != nil:
		return v, misfitf(sqlerr.From(err).Code, "%v", err)
	case read == types.Numeric:
		return c.numberOf(v.Numeric)
	}
	return v, c.checkLength(v.String)
}

func (c *Column) numberOf(n numeric.Numeric) (v types.Value, _ *misfit) {
	var exact bool
	switch precision, scale, isDecimal := c.Type.PrecisionScale(); {
	case !n.IsFinite():
	case isDecimal:
		fitted, err := n.Fit(precision, scale)
		v.Numeric, exact = fitted, err == nil && numeric.Cmp(fitted, n) == 0
	case c.Type.IsFloat():
		v.Float, exact = floatOf(n, 8*int(c.Type.Size()))
	default:
		v.Int, exact = n.Int64At(0)
		exact = exact && (c.Type == types.Int8 || math.MinInt32 <= v.Int && v.Int <= math.MaxInt32)
	}
	if exact {
		return v, nil
	}
	m := misfitf(sqlerr.NumericValueOutOfRange, "%s has too many digits for type %s", n, c.Type.FullName())
	m.hint = fmt.Sprintf("To round it, cast it to %s before it goes into the document.", c.Type.FullName())
	return v, m
}

// floatOf returns the nearest float, and whether that has all of the number's digits: 0.1 does, as a float prints as 0.1.
func floatOf(n numeric.Numeric, bits int) (float64, bool) {
	text := n.String()
	f, err := strconv.ParseFloat(text, bits)
	if err != nil || f == 0 {
		return 0, n.Sign() == 0
	}
	given := significantDigits(text)
	return f, given == significantDigits(strconv.FormatFloat(f, 'e', -1, bits)) ||
		given == significantDigits(strconv.FormatFloat(f, 'e', len(given)-1, bits))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(number, "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
