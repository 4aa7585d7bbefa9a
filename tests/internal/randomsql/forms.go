package randomsql

import (
	"regexp"
	"strings"

	"github.com/pail/pail/internal/types"
)

// form is a kind of expression with a syntax of its own. In its text, <T> is an
// argument of any one type, <int4> one of that type, and {a,b} a choice of words.
type form struct{ result, text string }

var forms = []form{
	{"T", "CASE WHEN <bool> THEN <T> ELSE <T> END"},
	{"T", "CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END"},
	{"T", "CASE <int4> WHEN <int4> THEN <T> WHEN <int8> THEN <T> ELSE <T> END"},
	{"T", "{COALESCE,NULLIF,GREATEST,LEAST}(<T>, <T>)"},
	{"T", "{COALESCE,GREATEST,LEAST}(<T>, <T>, <T>)"},
	{"T", "(<T[]>)[<int4>]"},
	{"T", "(<T[]>)[<int4>][<int4>]"},
	{"T", "(ROW(<T>, <text>)).f1"},
	{"T", "(SELECT <T>)"},
	{"T[]", "ARRAY[<T>, <T>]"},
	{"T[]", "ARRAY[<T[]>, <T[]>]"},
	{"T[]", "(<T[]>)[<int4>:<int4>]"},
	{"T[]", "(<T[]>)[:<int4>]"},
	{"T[]", "ARRAY(SELECT unnest(<T[]>))"},
	{"numeric", "{COALESCE,GREATEST,LEAST}(<int4>, <numeric>, <int8>)"},
	{"float8", "{COALESCE,GREATEST,LEAST}(<float4>, <numeric>, <float8>)"},
	{"timestamptz", "{COALESCE,GREATEST,LEAST}(<date>, <timestamp>, <timestamptz>)"},
	{"text", "{COALESCE,GREATEST,NULLIF}(<varchar>, <bpchar>)"},
	{"bool", "(<bool> {AND,OR} <bool>)"},
	{"bool", "(NOT <bool>)"},
	{"bool", "(<bool> IS {,NOT} {TRUE,FALSE,UNKNOWN})"},
	{"bool", "(<T> IS {,NOT} NULL)"},
	{"bool", "(<T> IS {,NOT} DISTINCT FROM <T>)"},
	{"bool", "(<T> {,NOT} BETWEEN {,SYMMETRIC} <T> AND <T>)"},
	{"bool", "(<T> {,NOT} IN (<T>, <T>, <T>))"},
	{"bool", "(<T> {=,<>,<,>=} {ANY,ALL} (<T[]>))"},
	{"bool", "(<T> {=,<>,<,>=} {ANY,ALL} (SELECT unnest(<T[]>)))"},
	{"bool", "(ROW(<T>, <int4>) {=,<>,<,>=,IS DISTINCT FROM} ROW(<T>, <int4>))"},
	{"bool", "(ROW(<T>, <text>) IS {,NOT} NULL)"},
	{"bool", "(<int8> {=,<,>=} <numeric>)"},
	{"bool", "(<numeric> {=,<,>=} <float4>)"},
	{"bool", "(<date> {=,<,>=} <timestamptz>)"},
	{"bool", "(<timestamp> {=,<,>=} <date>)"},
	{"bool", "(<bpchar> {=,<,>=} <varchar>)"},
	{"bool", "(<name> {=,<,>=} <text>)"},
	{"bool", "(<text> {,NOT} {LIKE,ILIKE} <like>)"},
	{"bool", "(<bpchar> {LIKE,ILIKE} <like> ESCAPE '{#,a,}')"},
	{"bool", "(<text> {,NOT} SIMILAR TO <similar> ESCAPE '#')"},
	{"bool", "(<text> IS {,NOT} JSON {,SCALAR})"},
	{"bool", "(<json> IS JSON {ARRAY,OBJECT} {,WITH UNIQUE KEYS})"},
	{"text", "SUBSTRING(<text> SIMILAR <similar> ESCAPE '#')"},
	{"text", "SUBSTRING(<text> {FROM,FOR} <int4>)"},
	{"text", "TRIM({BOTH,LEADING,TRAILING} <text> FROM <text>)"},
	{"text", `(<text> COLLATE "C")`},
	{"numeric", "EXTRACT({YEAR,EPOCH,DOW,SECOND} FROM <timestamptz>)"},
	{"numeric", "(<int4> {+,-,*,/,%} <numeric>)"},
	{"numeric", "(CAST(<decimal> AS numeric(18,4)) {+,-,*,/,%} CAST(<decimal> AS numeric(16,2)))"},
	{"timestamp", "(<timestamptz> AT TIME ZONE <zone>)"},
	{"jsonb", "(<jsonb>)[{0,-1,'a'}][{1,'b'}]"},
	{"json", "JSON_OBJECT('a': <T>, 'b': <int4> {,ABSENT ON NULL})"},
	{"json", "JSON_ARRAY(<T>, <T> {,NULL ON NULL})"},
	{"text", "(SELECT r::text FROM jsonb_to_record(<jsonb>) r(a {int4,text,jsonb,numeric[]}, b {text,json,bool}))"},
	{"text", "ARRAY(SELECT r::text FROM json_to_recordset(<json>) r(a {float8,varchar(2),json}, b text) ORDER BY 1)::text"},
	{"record", "ROW(<T>, <text>, <int4[]>)"},
	{"text", "(ROW(<int4>, '{ok,sad}', <text>)::pair).{n,m,t}::text"},
	{"text", `{upper,lower,initcap}(<text> COLLATE "{C,POSIX}")`},
}

var (
	formArgument     = regexp.MustCompile(`<\w+(\[\])?>`)
	formChoice       = regexp.MustCompile(`\{[^}]*\}`)
	formVocabularies = map[string]vocabulary{"like": likes, "similar": similars, "zone": zones, "decimal": decimals}
)

func (d drawing) form(f form, t types.Type, depth int) *Expr {
	e := &Expr{Name: f.text}
	text := formChoice.ReplaceAllStringFunc(f.text, func(choice string) string {
		return pick(d.dice, strings.Split(choice[1:len(choice)-1], ","))
	})
	e.template = formArgument.ReplaceAllStringFunc(text, func(argument string) string {
		name, isArray := strings.CutSuffix(argument[1:len(argument)-1], "[]")
		of, named := types.ByName(name)
		if !named {
			of = t
		}
		if isArray {
			of = types.ArrayOf(of)
		}
		if v := formVocabularies[name]; v != nil {
			e.Args = append(e.Args, d.leaf(types.Text, v))
		} else {
			e.Args = append(e.Args, d.expr(of, depth))
		}
		return argumentMark
	})
	return e
}
