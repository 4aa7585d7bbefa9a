package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// RedactedText is Text with '?' for each string and with no comments, since any of them may hold a secret.
func (s *Statement) RedactedText() string {
	text := s.Text()
	scanned, err := pg.Scan(text)
	if err != nil {
		return s.tree.Command() + " ..."
	}
	var out strings.Builder
	for i, token := range scanned.Tokens {
		if i > 0 && token.Start > scanned.Tokens[i-1].End {
			out.WriteByte(' ')
		}
		switch token.Token {
		case pg.Token_SCONST, pg.Token_USCONST:
			out.WriteString("'?'")
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
		default:
			out.WriteString(text[token.Start:max(token.Start, token.End)])
		}
	}
	return out.String()
}
