package randomsql

import "github.com/pail/pail/internal/types"

// Types is the SQL that defines the types which expressions use, until the session discards them.
const Types = `CREATE TYPE pg_temp.mood AS ENUM ('sad', 'ok', 'Happy', '', 'a,b');
CREATE DOMAIN pg_temp.small AS int4 CHECK (VALUE < 100);
CREATE DOMAIN pg_temp.word AS varchar(5) NOT NULL;
CREATE TYPE pg_temp.pair AS (n int4, m mood, t text);
`

// Only the names and kinds of those matter here.
var (
	mood        = types.Define(types.Definition{Kind: types.EnumID, Name: "mood"})
	smallDomain = types.Define(types.Definition{Kind: types.DomainID, Name: "small", Base: types.Int4})
	wordDomain  = types.Define(types.Definition{Kind: types.DomainID, Name: "word", Base: types.Varchar})
	pair        = types.Define(types.Definition{Kind: types.RecordID, Name: "pair"})

	labels = list(`sad ; ok ; Happy ;  ; a,b ; sad ; ok ; happy`)
	pairs  = list(`(1,ok,a) ; (1,sad,a) ; (1,ok,) ; (,,) ; (2,"","") ; (-1,"a,b","x ""y"" z") ; (1,ok,a) ; (1,ok)`)

	addresses = list(`10.0.0.1 ; 10.0.0.1/8 ; 10.0.0.0/8 ; 10.1.0.0/16 ; 192.168.1.5/24 ; 0.0.0.0/0 ; 255.255.255.255 ; ::1 ; ::/0 ; ` +
		`2001:db8::1/64 ; 2001:db8::/32 ; ::ffff:1.2.3.4 ; ::1.2.3.4 ; ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff`)
	networks     = list(`10/8 ; 10.1 ; 10.1.0.0/16 ; 192.168.1 ; 192.168.1.5 ; 0.0.0.0/0 ; 128 ; ::/0 ; 2001:db8::/32 ; ::ffff:1.2.3.0/120`)
	addressInput = joined(words(`10 ; 10.1 ; 10.1.2 ; 10.1.2.3 ; 010.1.2.3 ; 256.1.1.1 ; 1.2.3.4.5 ; 224 ; 0x0a01 ; :: ; 1::2::3 ; 1:2:3:4:5:6:7:8 ; `),
		words(` ;  ; /0 ; /8 ; /24 ; /33 ; /128 ; /`))
	rangeInput = joined(words(`[ ; [ ; ( ;  [ ; `), phrases(3, `1 ; 2 ;  ; "3" ;  4  ; 2024-01-01 ; \5 ; empty`, ","), words(`) ; ) ; ] ; ]  ; )x ; `))

	subtypes = []types.Type{types.Int4, types.Int8, types.Numeric, types.Date, types.Timestamp, types.Timestamptz}
)

// rangeBounds are in order.
var rangeBounds = map[types.ID][]string{
	types.Int4ID:        list(`-2147483648 ; -1 ; 0 ; 1 ; 2 ; 3 ; 5 ; 2147483647`),
	types.Int8ID:        list(`-1 ; 0 ; 1 ; 2 ; 3 ; 5 ; 4294967296`),
	types.NumericID:     list(`-Infinity ; -1.5 ; 0 ; 1 ; 1.00 ; 2 ; 2.5 ; 1e40 ; NaN`),
	types.DateID:        moments2024,
	types.TimestampID:   moments2024,
	types.TimestamptzID: moments2024,
}

var moments2024 = list(`-infinity ; 2000-01-01 ; 2024-02-28 ; 2024-02-29 ; 2024-02-29 12:34:56.789 ; 2024-03-01 ; infinity`)

// span draws the text of a range.
func (d dice) span(of types.Type) string {
	if d.chance(8) {
		return "empty"
	}
	bounds := rangeBounds[of.ID]
	low := d.IntN(len(bounds))
	high := low + d.IntN(len(bounds)-low)
	return d.oneOf("[", "[", "(") + d.maybe(85, bounds[low]) + "," + d.maybe(85, bounds[high]) + d.oneOf(")", ")", "]")
}

// subtypeFor returns t, if there are ranges of it, and otherwise a type that follows from it.
func subtypeFor(t types.Type) types.Type {
	if rangeBounds[t.ID] != nil {
		return t
	}
	return subtypes[int(t.ID)%len(subtypes)]
}
