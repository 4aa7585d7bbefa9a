package spark

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
)

var textRules = rules{
	"length(text)":           like("char_length($1)"),
	"char_length(text)":      like("char_length($1)"),
	"character_length(text)": like("char_length($1)"),
	"octet_length(text)":     like("octet_length($1)"),
	"octet_length(char)":     like("octet_length($1)"),
	"octet_length(bytea)":    like("octet_length($1)"),
	"length(bytea)":          like("octet_length($1)"),
	"md5(text)":              like("md5($1)"),
	"md5(bytea)":             like("md5($1)"),
	"ascii(text)":            like("ascii($1)"),
	"reverse(text)":          like("reverse($1)"),
	"lower(text)":            func(c *call) (remote.Term, error) { return c.spell("$2", lowerCase().apply(c.args[0].SQL)) },
	"upper(text)":            func(c *call) (remote.Term, error) { return c.spell("$2", upperCase().apply(c.args[0].SQL)) },

	"||(text,text)":             like("concat($1, $2)"),
	"||(text,int)":              like("concat($1, string($2))"),
	"||(int,text)":              like("concat(string($1), $2)"),
	"concat":                    concatenate("concat_ws('', $1)"),
	"concat_ws":                 concatenate("concat_ws($1)"),
	"replace(text,text,text)":   like("replace($1, $2, $3)"),
	"btrim(text,text)":          like("trim(BOTH $2 FROM $1)"),
	"ltrim(text,text)":          like("trim(LEADING $2 FROM $1)"),
	"rtrim(text,text)":          like("trim(TRAILING $2 FROM $1)"),
	"lpad(text,int,text)":       padded("lpad($1, $2, $3)"),
	"rpad(text,int,text)":       padded("rpad($1, $2, $3)"),
	"strpos(text,text)":         like("instr($1, $2)"),
	"position(text,text)":       like("instr($1, $2)"),
	"starts_with(text,text)":    like("startswith($1, $2)"),
	"^@(text,text)":             like("startswith($1, $2)"),
	"substr(text,int)":          like(suffix),
	"substring(text,int)":       like(suffix),
	"substr(text,int,int)":      substring,
	"substring(text,int,int)":   substring,
	"left(text,int)":            like("left($1, if($2 < 0, char_length($1) + $2, $2))"),
	"right(text,int)":           like("substr($1, 1 + if($2 < 0, if($2 < -2147483647, 0, - greatest($2, - char_length($1))), greatest(char_length($1) - $2, 0)) + 0 * $2)"),
	"split_part(text,text,int)": splitPart,

	"~~(text,text)": matches("$1", false), "!~~(text,text)": matches("(NOT $1)", false),
	"~~(char,text)": matches("$1", false), "!~~(char,text)": matches("(NOT $1)", false),
	"~~*(text,text)": matches("$1", true), "!~~*(text,text)": matches("(NOT $1)", true),
	"~~*(char,text)": matches("$1", true), "!~~*(char,text)": matches("(NOT $1)", true),
}

// suffix begins at 1 for any lower position, where Spark would count from the end.
const suffix = "substr($1, if($2 < 1, 1, $2))"

func substring(c *call) (remote.Term, error) {
	from, fixedFrom := c.constant(1)
	if count, fixedCount := c.constant(2); fixedFrom && fixedCount && from.Int >= 1 && count.Int >= 0 {
		return c.spell("substr($1, $2, $3)")
	}
	return c.spell("if($3 < 0 AND $1 IS NOT NULL AND $2 IS NOT NULL, " + raise(sqlerr.SubstringError, "negative substring length not allowed") +
		", substr($1, if($2 < 1, 1, $2), if($2 < 1, greatest($2 + $3, 1) - 1 + 0 * $3, $3)))")
}

func splitPart(c *call) (remote.Term, error) {
	return c.spell("if($3 = 0 AND $1 IS NOT NULL AND $2 IS NOT NULL, " + raise(sqlerr.InvalidParameterValue, "field position must not be zero") +
		", split_part($1, $2, $3))")
}

// padded takes only a length that is known to be within both engines' limits.
func padded(pattern string) rule {
	const longest = 1 << 20
	return func(c *call) (remote.Term, error) {
		if length, ok := c.constant(1); !ok || length.Int < 0 || length.Int > longest {
			return c.refuse()
		}
		return c.spell(pattern)
	}
}

// concatenate takes the types that both engines print alike.
func concatenate(pattern string) rule {
	return func(c *call) (remote.Term, error) {
		if slices.ContainsFunc(c.args, func(t remote.Term) bool {
			return !slices.Contains([]kind{textKind, charKind, intKind, numericKind}, kindOf(t.Type))
		}) {
			return c.refuse()
		}
		texts := each(c.args, func(t remote.Term) remote.SQL { return fill("string($1)", t.SQL) })
		return remote.Term{SQL: fill(pattern, remote.Join(texts, ", ")), Type: c.Type}, nil
	}
}

func matches(pattern string, ignoringCase bool) rule {
	return func(c *call) (remote.Term, error) {
		given, fixed := c.constant(1)
		subject := c.args[0].SQL
		if ignoringCase {
			subject, given.String = lowerCase().apply(subject), strings.ToLower(given.String)
		}
		wanted, ok := likePattern(given.String)
		if !fixed || !ok {
			return c.refuse()
		}
		return remote.Term{SQL: fill(pattern, fill("($1 LIKE $2)", subject, text(wanted))), Type: c.Type}, nil
	}
}

// likePattern drops the escapes that Spark rejects: those of ordinary characters. It is false
// for a final escape, and for characters that Java holds as two, which Spark may take apart.
func likePattern(pattern string) (string, bool) {
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		if utf16.RuneLen(r) != 1 {
			return "", false
		}
		if escaped && strings.ContainsRune(`%_\`, r) {
			out.WriteByte('\\')
		}
		if escaped = !escaped && r == '\\'; !escaped {
			out.WriteRune(r)
		}
	}
	return out.String(), !escaped
}

// caseMap changes one character into one, where Spark's own function would make SS of ß.
type caseMap struct{ function, from, to string }

var (
	lowerCase = sync.OnceValue(func() caseMap { return newCaseMap("lower", unicode.ToLower) })
	upperCase = sync.OnceValue(func() caseMap { return newCaseMap("upper", unicode.ToUpper) })
)

func newCaseMap(function string, change func(rune) rune) caseMap {
	var from, to []rune
	for _, span := range unicode.CaseRanges {
		for r := rune(span.Lo); r <= rune(span.Hi); r++ {
			if change(r) != r {
				from, to = append(from, r), append(to, change(r))
			}
		}
	}
	return caseMap{function, string(from), string(to)}
}

func (m caseMap) apply(s remote.SQL) remote.SQL {
	return fill("if(octet_length($1) = char_length($1), "+m.function+"($1), translate($1, $2, $3))", s, text(m.from), text(m.to))
}
