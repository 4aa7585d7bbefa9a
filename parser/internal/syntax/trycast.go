package syntax

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// PostgreSQL's grammar lacks TRY_CAST(x AS type). So this prefix is replaced by spaces before parsing, which keeps all
// positions the same. The binder then looks at the original text to tell TRY_CAST from CAST.
const tryPrefix = "try_"

var mayTryCast = regexp.MustCompile(`(?i)` + tryPrefix + `cast`)

// blankTries returns sql with each TRY_CAST made a CAST. A call of that name with no AS stays one.
func blankTries(sql string) string {
	if strings.IndexByte(sql, '_') < 0 || !mayTryCast.MatchString(sql) {
		return sql
	}
	blanked, tokens := []byte(sql), Scan(sql)
	// open has, for each open bracket, the token before it.
	var open []int
	for i, t := range tokens {
		switch last := len(open) - 1; {
		case t.Token == '(':
			open = append(open, i-1)
		case last < 0:
		case t.Token == ')':
			open = open[:last]
		case t.Token == pg.Token_AS && tokens.is(open[last], pg.Token_IDENT) && !tokens.is(open[last]-1, '.'):
			if name := tokens[open[last]]; strings.EqualFold(sql[name.Start:name.End], tryPrefix+"cast") {
				copy(blanked[name.Start:], strings.Repeat(" ", len(tryPrefix)))
			}
		}
	}
	return string(blanked)
}

// IsTry reports whether a cast is written TRY_CAST.
func IsTry(source string, n *pg.TypeCast) bool {
	start := int(n.Location) - len(tryPrefix)
	return start >= 0 && strings.EqualFold(source[start:min(int(n.Location)+len("cast"), len(source))], tryPrefix+"cast")
}

// HasTryCast reports whether the statement has a TRY_CAST.
func (s Statement) HasTryCast() bool { return blankTries(s.Text()) != s.Text() }
