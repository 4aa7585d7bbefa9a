package parser

import (
	"slices"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/parser/internal/syntax"
)

// RedactedText is Redact of the statement's Text.
func (s *Statement) RedactedText() string { return Redact(s.Text()) }

// Redact returns any text with '?' for each string and with no comments, since any of them may hold a secret.
func Redact(text string) string {
	const mostTokens = 20_000
	if len(text) > syntax.MaxLength || syntax.MostTokens(text) > mostTokens { // which would take long, and much memory, to scan
		return firstWords(text)
	}
	scanned, err := pg.Scan(text)
	if err != nil || strings.Contains(text, "\x00") { // nothing then tells where its strings end
		return firstWords(text)
	}
	var out strings.Builder
	for i, token := range scanned.Tokens {
		if i > 0 && token.Start > scanned.Tokens[i-1].End {
			out.WriteByte(' ')
		}
		switch {
		case token.Token == pg.Token_SQL_COMMENT || token.Token == pg.Token_C_COMMENT:
		case token.Token == pg.Token_SCONST || token.Token == pg.Token_USCONST || followsPassword(scanned.Tokens, i):
			out.WriteString("'?'")
		default:
			out.WriteString(text[token.Start:max(token.Start, token.End)])
		}
	}
	return out.String()
}

// firstWords returns up to two, which cannot be secrets.
func firstWords(text string) string {
	const longest = 100
	text = text[:min(len(text), longest)]
	end := strings.IndexFunc(text, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) })
	words := strings.Fields(text[:max(end, 0)])
	return strings.Join(append(words[:min(len(words), 2)], "..."), " ")
}

// followsPassword reports whether a token is a password that lacks its single quotes.
func followsPassword(tokens []*pg.ScanToken, i int) bool {
	kind := tokens[i].Token
	return i > 0 && tokens[i-1].Token == pg.Token_PASSWORD && (kind == pg.Token_IDENT || kind == pg.Token_ICONST || kind == pg.Token_FCONST)
}

// secretWords are parts of the names of the options that hold secrets.
var secretWords = []string{"password", "secret", "token", "credential", "account_key", "scram-sha-256$"}

// RedactIfSecret is Redact for a text that has a word such as "password". It leaves any other as it is.
func RedactIfSecret(text string) string {
	lower := strings.ToLower(text)
	if slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return Redact(text)
	}
	return text
}
