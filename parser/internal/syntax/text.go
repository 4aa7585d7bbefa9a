package syntax

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// tokens scans the statement from an offset of Source. Their offsets count from there.
func (s Statement) tokens(from int) []*pg.ScanToken {
	scanned, _ := pg.Scan(s.Source[from:s.end]) // it has been parsed, so it scans
	return scanned.GetTokens()
}

// TextAfter returns the SQL that follows the first keyword at or after the
// offset from, outside brackets. It ends with the statement or the list that it
// stands in, or at the offset limit if that is positive. Commas end it if inList.
func (s Statement) TextAfter(keyword pg.Token, from, limit int, inList bool) string {
	from = max(from, s.start)
	start, depth := -1, 0
	for _, t := range s.tokens(from) {
		switch t.Token {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			continue
		default:
		}
		if depth < 0 || inList && depth == 0 && t.Token == ',' || limit > 0 && from+int(t.Start) >= limit {
			return strings.TrimSpace(s.Source[max(start, from) : from+int(t.Start)])
		}
		if start < 0 && depth == 0 && t.Token == keyword {
			start = from + int(t.End)
		}
	}
	return strings.TrimSpace(s.Source[max(start, from):s.end])
}

// Bracketed returns the SQL in brackets, with them, that follows the first keyword of a kind outside any. There must be such.
func (s Statement) Bracketed(keyword pg.Token) string {
	start, depth, found := 0, 0, false
	for _, t := range s.tokens(s.start) {
		switch {
		case t.Token == keyword && depth == 0:
			found = true
		case t.Token == '(':
			if depth++; depth == 1 {
				start = s.start + int(t.Start)
			}
		case t.Token == ')':
			if depth--; depth == 0 && found {
				return s.Source[start : s.start+int(t.End)]
			}
		}
	}
	return "()"
}

// Command returns the keywords that say what kind of statement s is, such as "CREATE INDEX".
func (s Statement) Command() string {
	var words []string
	for _, t := range s.tokens(s.start) {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		if t.KeywordKind == pg.KeywordKind_NO_KEYWORD {
			break
		}
		words = append(words, strings.ToUpper(s.Source[s.start+int(t.Start):s.start+int(t.End)]))
		if !needsObject(t.Token) {
			break
		}
	}
	return strings.Join(words, " ")
}

// needsObject reports whether a keyword leaves the kind of statement open.
func needsObject(t pg.Token) bool {
	switch t {
	case pg.Token_CREATE, pg.Token_ALTER, pg.Token_DROP, pg.Token_IMPORT_P, pg.Token_REFRESH, pg.Token_OR, pg.Token_REPLACE,
		pg.Token_UNIQUE, pg.Token_MATERIALIZED, pg.Token_FOREIGN, pg.Token_TEMP, pg.Token_TEMPORARY, pg.Token_DATA_P,
		pg.Token_CONSTRAINT, pg.Token_EVENT, pg.Token_TEXT_P, pg.Token_SEARCH, pg.Token_ACCESS, pg.Token_LARGE_P, pg.Token_SECURITY:
		return true
	default:
		return false
	}
}

// EndsQuoted reports whether the dotted name at an offset of source ends in a quoted identifier.
func EndsQuoted(source string, offset int32, parts int) bool {
	if offset < 0 {
		return false
	}
	quoted := false
	for _, c := range source[offset:] {
		switch {
		case parts == 1 && c > ' ':
			return c == '"'
		case c == '"':
			quoted = !quoted
		case c == '.' && !quoted:
			parts--
		}
	}
	return false
}

// Before returns the offset of the last keyword of a kind that begins before an offset.
func (s Statement) Before(keyword pg.Token, offset int) (at int) {
	for _, t := range s.tokens(s.start) {
		if t.Token == keyword && s.start+int(t.Start) < offset {
			at = s.start + int(t.Start)
		}
	}
	return at
}

// Has reports whether the statement has a keyword, and not as a part of a dotted name or as the name after TYPE.
func (s Statement) Has(keyword pg.Token) bool {
	tokens := Tokens(s.tokens(s.start))
	for i, t := range tokens {
		if t.Token == keyword && !tokens.is(i-1, '.') && !tokens.is(i-1, pg.Token_TYPE_P) {
			return true
		}
	}
	return false
}

// InBrackets returns the SQL within the first pair of brackets at or after an offset.
func (s Statement) InBrackets(from int) string {
	start, depth := from, 0
	for _, t := range s.tokens(from) {
		switch {
		case t.Token == '(' && depth == 0:
			start, depth = from+int(t.End), 1
		case t.Token == '(':
			depth++
		case t.Token == ')' && depth == 1:
			return strings.TrimSpace(s.Source[start : from+int(t.Start)])
		case t.Token == ')':
			depth--
		}
	}
	return ""
}

// WithoutDataClause returns a query without the WITH DATA or WITH NO DATA that may follow it.
func WithoutDataClause(sql string) string {
	tokens := Scan(sql)
	for _, clause := range [][]pg.Token{{pg.Token_WITH, pg.Token_DATA_P}, {pg.Token_WITH, pg.Token_NO, pg.Token_DATA_P}} {
		last := tokens[max(len(tokens)-len(clause), 0):]
		if slices.EqualFunc(last, clause, func(t *pg.ScanToken, wanted pg.Token) bool { return t.Token == wanted }) {
			return strings.TrimSpace(sql[:last[0].Start])
		}
	}
	return sql
}
