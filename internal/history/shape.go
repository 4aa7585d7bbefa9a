package history

import (
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"
)

// Shape returns SQL without its constants, comments and layout, so that statements which differ only in those have one shape:
//
//	SELECT * FROM t WHERE id IN (1, 2, 3) -- today   becomes   select * from t where id in (?)
//
// It takes any text, also one that is cut short or has a syntax error.
func Shape(sql string) string {
	var out []byte
	previous := ""
	for rest := sql; rest != ""; {
		kind, size := nextToken(rest)
		token := rest[:size]
		rest = rest[size:]
		switch kind {
		case blank:
			continue
		case constant, parameter:
			token = "?"
		case word:
			token = strings.ToLower(token)
		case other:
		}
		if token == "?" && previous == "-" && isSign(out) {
			out = out[:len(out)-1]
		} else if previous != "" && previous != "(" && previous != "." && previous != "::" && !hugs(token, previous) {
			out = append(out, ' ')
		}
		out, previous = collapseList(append(out, token...)), token
	}
	return strings.TrimSuffix(string(out), ";")
}

// ShapeKey is a short name for the shape of some SQL.
func ShapeKey(sql string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(Shape(sql))) // which never fails
	return strconv.FormatUint(hash.Sum64(), 36)
}

// isSign reports whether the "-" that a shape ends in follows something other than an operand.
func isSign(shape []byte) bool {
	before := strings.TrimRight(string(shape[max(len(shape)-12, 0):len(shape)-1]), " ")
	return before == "" || strings.IndexByte("(,=<>+*/", before[len(before)-1]) >= 0 || keywords[before[strings.LastIndexByte(before, ' ')+1:]]
}

// keywords are the words that are set apart from a following parenthesis or sign, unlike a function's name.
var keywords = map[string]bool{
	"select": true, "from": true, "join": true, "using": true, "on": true, "where": true, "and": true, "or": true, "not": true, "in": true,
	"as": true, "by": true, "over": true, "filter": true, "exists": true, "values": true, "all": true, "between": true, "then": true, "else": true,
}

// hugs reports whether a token follows the one before it with no space.
func hugs(token, previous string) bool {
	if token == "(" {
		return isWordByte(previous[0]) && !keywords[previous]
	}
	return token == ")" || token == "," || token == "." || token == "::" || token == ";"
}

// collapseList drops the item that a shape ends in, if that only lengthens a list of constants or of rows of them.
func collapseList(shape []byte) []byte {
	for _, item := range [...]string{"?", "(?)"} {
		if end := len(shape) - len(item) - len(", "); end >= len(item) &&
			string(shape[end+len(", "):]) == item && string(shape[end-len(item):end+len(", ")]) == item+", " {
			return shape[:end]
		}
	}
	return shape
}

// withoutConstants replaces each constant in SQL by "?", and keeps all else.
func withoutConstants(sql string) string {
	var out strings.Builder
	for sql != "" {
		kind, size := nextToken(sql)
		if kind == constant {
			out.WriteByte('?')
		} else {
			out.WriteString(sql[:size])
		}
		sql = sql[size:]
	}
	return out.String()
}

func hasParameter(sql string) bool {
	for strings.Contains(sql, "$") {
		kind, size := nextToken(sql)
		if kind == parameter {
			return true
		}
		sql = sql[size:]
	}
	return false
}

type tokenKind uint8

const (
	other tokenKind = iota
	blank           // or a comment
	word
	constant
	parameter
)

var (
	number    = regexp.MustCompile(`^(0[xXoObB]\w+|[\d_]*\.?[\d_]*([eE][-+]?\d+)?)`)
	dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
)

const operatorBytes = "<>=!~@#%^&|?:"

// nextToken returns the kind and the length of the first token of a text that is not empty. PostgreSQL's own scanner
// is not used, because it refuses a text that ends inside a string.
func nextToken(s string) (tokenKind, int) {
	switch c := s[0]; {
	case c <= ' ':
		return blank, 1
	case strings.HasPrefix(s, "--"):
		return blank, through(s, 2, "\n")
	case strings.HasPrefix(s, "/*"):
		return blank, through(s, 2, "*/")
	case c == '"':
		return other, quoted(s, 0, false)
	case c == '\'':
		return constant, quoted(s, 0, false)
	case len(s) > 1 && s[1] == '\'' && strings.IndexByte("eEbBxXnN", c) >= 0:
		return constant, quoted(s, 1, c == 'e' || c == 'E')
	case isDigit(c) || c == '.' && len(s) > 1 && isDigit(s[1]):
		return constant, len(number.FindString(s))
	case c == '$' && len(s) > 1 && isDigit(s[1]):
		return parameter, span(s, isDigit)
	case c == '$' && dollarTag.MatchString(s):
		tag := dollarTag.FindString(s)
		return constant, through(s, len(tag), tag)
	case isWordByte(c):
		return word, span(s, isWordByte)
	case strings.IndexByte(operatorBytes, c) >= 0 || strings.HasPrefix(s, "->"):
		return other, span(s, func(c byte) bool { return strings.IndexByte(operatorBytes, c) >= 0 })
	}
	return other, 1
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// span returns the length of the first byte and of the members that follow it.
func span(s string, member func(byte) bool) int {
	n := 1
	for n < len(s) && member(s[n]) {
		n++
	}
	return n
}

// through returns the length up to and including the first end after from, or all of s.
func through(s string, from int, end string) int {
	if at := strings.Index(s[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(s)
}

// quoted returns where the quotation that opens at a place ends. A doubled quote does not end it.
func quoted(s string, opens int, escapes bool) int {
	for i := opens + 1; i < len(s); i++ {
		switch {
		case escapes && s[i] == '\\', s[i] == s[opens] && i+1 < len(s) && s[i+1] == s[opens]:
			i++
		case s[i] == s[opens]:
			return i + 1
		}
	}
	return len(s)
}
