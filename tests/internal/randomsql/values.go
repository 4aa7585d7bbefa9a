package randomsql

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/types"
)

var (
	texts = list(` ;   ; a ; A ; abc ; ABC ; ab  ;  ab ; b ; aaa ; abcabc ; a,b,,c ; Hello World ; foo_bar 12 ; it's ; "q" ; a\b ; ` +
		`50% ; é ; Éa ß ; 日本語 ; 😀x ; ǆ ; 1 ; -7 ; 1.50 ; true ; null ; select ; 2024-02-29 ; {a} ; x.y ; , ; ` + "a\nb ; \t")
	documents = list(`null ; true ; 0 ; -1.50 ; 1e3 ; 12345678901234567890 ; "a" ; "" ; "é\n\u00e9" ; [] ; {} ; [1, 2, 3] ; ["a", "b", null] ; ` +
		`[[1], [2, [3]]] ; {"a": 1} ; {"b":2,"a":1,"a":3} ; {"a": {"b": [1, 2, {"c": null}]}, "b": "x"} ; [{"a": 1}, {"a": 2.5, "b": true}] ; ` +
		`{"aa": null, "b": [], "": {}} ; [1, "1", 1.0, false] ; {"a": "2024-02-29", "b": "12:30:00"} ; ` +
		`["2024-02-29 11:00:00.5", "2024-02-29T13:00:00+05:30", "2024-2-1"] ; ["12:00:00+02", "12:00:00.25"] ; {"a": "2024-01-02", "b": "12:30"}`)
	instants = list(`2024-02-29 12:34:56.789 ; 2000-01-01 ; 1999-12-31 23:59:59.999999 ; 1970-01-01 ; 1969-12-31 23:59:59.5 ; ` +
		`2024-03-10 02:30 ; 2024-11-03 01:30 ; 2021-01-03 06:00 ; 2023-01-31 18:00 ; 1900-02-28 ; 0001-01-01 ; 0044-03-15 12:00 BC ; ` +
		`12345-06-07 08:09:10 ; 294260-06-01 08:00 ; infinity ; -infinity`)
	smallIntegers = list(`0 ; 1 ; 1 ; 2 ; 2 ; 3 ; 4 ; 5 ; 7 ; 10 ; 12 ; 31 ; -1 ; -2 ; -5`)
	bits          = list(` ; 0 ; 1 ; 101 ; 010 ; 0011 ; 11111111 ; x1F0`)
	fractions     = list(`0 ; -0 ; 1 ; -1 ; 0.5 ; -0.5 ; 1.5 ; 2.5 ; 0.1 ; 2 ; 30 ; 45 ; 90 ; -123.456 ; 1e10 ; 1e-7 ; NaN ; Infinity ; -Infinity`)
)

// edgeValues are the texts of each type's values that most often show a fault.
var edgeValues = map[types.ID][]string{
	types.BoolID:   list(`t ; f`),
	types.Int2ID:   append(list(`100 ; 255 ; 32767 ; -32768`), smallIntegers...),
	types.Int4ID:   append(list(`64 ; 2024 ; 65536 ; 2147483647 ; -2147483648`), smallIntegers...),
	types.Int8ID:   append(list(`1000000 ; 4294967296 ; 9007199254740993 ; 9223372036854775807 ; -9223372036854775808`), smallIntegers...),
	types.OIDID:    list(`0 ; 16 ; 23 ; 1007 ; 1043 ; 1700 ; 4294967295`),
	types.Float4ID: append(list(`16777217 ; 3.4e38 ; 1e-38`), fractions...),
	types.Float8ID: append(list(`9007199254740993 ; 1e15 ; 1.7e308 ; 5e-324 ; 2147483647.5`), fractions...),
	types.NumericID: append(list(`0.00 ; 1.000 ; 99.995 ; 0.000000000000000000001 ; 999999999999999999 ; 9223372036854775808 ; `+
		`-92233720368547758.08 ; 123456789012345678901234567890.123456789 ; 1e40`), fractions...),
	types.TextID:        texts,
	types.VarcharID:     texts,
	types.BpcharID:      texts,
	types.NameID:        texts,
	types.ByteaID:       list(` ; a ; abc ; abcabc ; \x00 ; \xff00fe ; \x5c27 ; \xc3a9 ; a%`),
	types.UUIDID:        list(`00000000-0000-0000-0000-000000000000 ; a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 ; FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF`),
	types.DateID:        instants,
	types.TimeID:        list(`00:00 ; 24:00 ; 12:00 ; 23:59:59.999999 ; 04:05:06.789 ; 00:00:00.5`),
	types.TimetzID:      list(`00:00+00 ; 24:00-15:59 ; 12:00+05:30 ; 06:30Z ; 23:59:59.999999-08 ; 04:05:06.789+01:02:03`),
	types.BitID:         bits,
	types.VarbitID:      bits,
	types.TimestampID:   instants,
	types.TimestamptzID: append(list(`2024-06-01 12:00+05:30 ; 2024-11-03 05:30Z ; 2024-11-03 06:30Z`), instants...),
	types.IntervalID: list(`0 ; 1 day ; 24 hours ; 1 mon ; 30 days ; -1 day ; 1 year 2 mons 3 days 04:05:06.789 ; -1 mon 1 day -00:00:01 ; ` +
		`15 minutes ; 0.000001 s ; 1.5 weeks ; 100 hours ; -13 mons ; 1000 years ; 2147483647 days`),
	types.InetID:  addresses,
	types.CidrID:  networks,
	types.EnumID:  labels,
	types.JSONID:  documents,
	types.JSONBID: documents,
	types.JSONPathID: list(`$ ; $.a ; $.* ; $[*] ; $[0] ; $[last] ; $[0 to 1] ; $.** ; $.a.b[*] ; strict $.a ; strict $[*].a ; $[*] ? (@ > 1) ; ` +
		`$.a == 1 ; exists($.b) ; $.size() ; $[*].type() ; $.a + 1 ; -$[*] ; $.abs() ; $[*].double() ; $[*].a.floor() ; $.a / 0 ; $ == $a ; ` +
		`$[*] ? (@ like_regex "^A" flag "i") ; $.* ? (@ starts with "x") ; ($.a > 0) is unknown ; $[*] ? (@.a < 2 || !(@.b == true)) ; $.**{1 to 2} ; ` +
		`$.*.datetime() ; $.*.datetime().type() ; $[*].datetime() ? (@ < "2024-02-29 12:00:00".datetime()) ; $.a.datetime("YYYY-DD-MM") ; ` +
		`$[*].datetime() > "12:00:00+01".datetime() ; $[*].datetime() ; $.b.datetime("HH24:MI:SS")`),
}

// scalarTypes and arrayTypes stand in for pseudo-types. The common ones come twice.
var (
	scalarTypes = []types.Type{
		types.Bool, types.Int2, types.Int4, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Numeric, types.Text,
		types.Text, types.Varchar, types.Bpchar, types.Name, types.Bytea, types.UUID, types.Date, types.Time, types.Timestamp,
		types.Timestamptz, types.Interval, types.JSON, types.JSONB, types.Timetz, types.Varbit,
		types.Inet, types.Cidr, types.RangeOf(types.Int4), types.RangeOf(types.Numeric), types.RangeOf(types.Timestamptz),
		types.MultirangeOf(types.Date), mood, smallDomain, wordDomain, pair,
	}
	arrayTypes = []types.Type{types.ArrayOf(types.Int4), types.ArrayOf(types.Text), types.ArrayOf(types.Numeric), types.ArrayOf(mood)}
)

func hasNoValues(t types.Type) bool {
	if t.ID == types.ArrayID {
		t = t.Element()
	}
	return edgeValues[t.ID] == nil && !t.IsPseudo() && t.ID != types.RecordID && !t.IsRange() && !t.IsMultirange()
}

// value draws the text of a value of type t.
func (d dice) value(t types.Type) string {
	switch {
	case t.ID == types.ArrayID:
		return d.array(t.Element())
	case t.ID == types.DomainID:
		return d.value(t.Underlying())
	case t == pair:
		return pick(d, pairs)
	case t.IsRange():
		return d.span(t.Subtype())
	case t.IsMultirange():
		return "{" + d.several(0, 3, func() string { return d.span(t.Subtype()) }) + "}"
	case d.chance(75):
	case t.ID == types.NumericID || t.IsFloat():
		return d.oneOf("", "-") + d.digits(1+d.IntN(9)) + d.maybe(80, "."+d.digits(1+d.IntN(9)))
	case t.IsInteger():
		return strconv.Itoa(d.IntN(2000) - 500)
	case t.ID == types.DateID || t.ID == types.TimestampID || t.ID == types.TimestamptzID:
		return fmt.Sprintf("%d-%d-%d %d:%d:%d.%d", 1950+d.IntN(100), 1+d.IntN(12), 1+d.IntN(28), d.IntN(24), d.IntN(60), d.IntN(60), d.IntN(1000))
	case t.ID == types.IntervalID:
		return fmt.Sprintf("%d mons %d days %d.%d s", d.IntN(60)-20, d.IntN(100)-30, d.IntN(300000)-100000, d.IntN(1000))
	}
	return pick(d, edgeValues[t.ID])
}

func (d dice) digits(n int) string {
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = byte('0' + d.IntN(10))
	}
	return string(digits)
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (d dice) array(of types.Type) string {
	elements := func(least, most int) string {
		return "{" + d.several(least, most, func() string {
			switch {
			case d.chance(10):
				return "NULL"
			case of.ID == types.TextID && d.chance(60):
				return d.oneOf("a", "b", "0", "1", "-1") // steps of a path into the documents
			}
			return `"` + elementEscaper.Replace(d.value(of)) + `"`
		}) + "}"
	}
	switch {
	case d.chance(10):
		return "{" + elements(2, 2) + "," + elements(2, 2) + "}"
	case d.chance(8):
		return "[0:1]=" + elements(2, 2)
	default:
		return elements(0, 4)
	}
}

// spelling names a type in a cast. Plain character and bit would have the length 1.
func spelling(t types.Type) string {
	if t.ID == types.ArrayID {
		return spelling(t.Element()) + "[]"
	}
	if t.ID == types.BitID {
		return `"bit"`
	}
	return t.CatalogName()
}

// withModifier is spelling, at times with a length or a precision.
func (d dice) withModifier(t types.Type) string {
	if d.chance(60) {
		return spelling(t)
	}
	switch t.ID {
	case types.NumericID:
		return "numeric" + d.oneOf("(5,2)", "(10)", "(18,4)", "(38,10)", "(3,-1)", "(2,4)")
	case types.VarcharID, types.BpcharID, types.BitID, types.VarbitID:
		return spelling(t) + d.oneOf("(1)", "(3)", "(8)")
	case types.TimeID, types.TimetzID, types.TimestampID, types.TimestamptzID:
		return spelling(t) + d.oneOf("(0)", "(2)")
	case types.IntervalID:
		return "interval" + d.oneOf("(0)", " year", " month", " day", " hour to minute", " day to second(1)")
	default:
		return spelling(t)
	}
}
