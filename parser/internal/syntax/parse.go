// Package syntax runs PostgreSQL's grammar safely, and answers questions about
// its trees that need no catalog.
package syntax

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"
	grammar "github.com/pganalyze/pg_query_go/v5/parser"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
)

// MaxLength bounds a text, whose tree takes about a hundred times its size.
const MaxLength = 16 << 20

// Statement is the tree of one statement.
type Statement struct {
	Node *pg.Node
	// Source is the whole text that was parsed. The tree's locations count its bytes.
	Source     string
	start, end int
	tokenCount int
}

// Text is the statement's own part of Source.
func (s Statement) Text() string { return strings.TrimSpace(s.Source[s.start:s.end]) }

// Inner returns a statement that is nested in s.
func (s Statement) Inner(node *pg.Node) Statement {
	s.Node = node
	return s
}

// Parse returns the statements of sql. It adds their Bytes to a footprint, which may be nil, and fails if that lacks room to parse them.
func Parse(sql string, footprint *memory.Footprint) ([]Statement, error) {
	if err := guard(sql); err != nil {
		return nil, err
	}
	starts, err := tokenStarts(sql, footprint)
	if err != nil {
		return nil, err
	}
	peak := parsingBytes*int64(max(len(starts), min(len(sql), maxDepth)/shortestToken)) + parsingCopies*int64(len(sql))
	if err := footprint.Add(peak); err != nil {
		return nil, err
	}
	defer func() { _ = footprint.Add(-max(peak, 0)) }()
	tree, err := pg.Parse(blankTries(sql))
	if err != nil {
		return nil, translate(err, sql)
	}
	statements := make([]Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		start, end := int(raw.StmtLocation), int(raw.StmtLocation+raw.StmtLen)
		if raw.StmtLen == 0 {
			end = len(sql)
		}
		count, _ := slices.BinarySearch(starts, int32(end))
		if len(sql) <= maxDepth {
			count = (end - start) / shortestToken
		}
		statements[i], starts = Statement{Node: raw.Stmt, Source: sql, start: start, end: end, tokenCount: count}, starts[min(count, len(starts)):]
		peak -= statements[i].Bytes()
	}
	return statements, nil
}

// guard refuses the texts that the C parser would cut short or crash on.
func guard(sql string) error {
	if len(sql) > MaxLength {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "SQL text of %d bytes is longer than the limit of %d", len(sql), MaxLength)
	}
	for i, r := range sql {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(sql[i:], string(utf8.RuneError)) {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, sql[i])
		}
	}
	return nil
}

// tokenStarts refuses a text that nests too deeply. It returns nil for one that is too short for that, or for its size to matter.
func tokenStarts(sql string, footprint *memory.Footprint) ([]int32, error) {
	if len(sql) <= maxDepth {
		return nil, nil
	}
	bytes := scannedBytes * int64(MostTokens(sql))
	if err := footprint.Add(bytes); err != nil {
		return nil, err
	}
	defer func() { _ = footprint.Add(-bytes) }()
	scanned, err := pg.Scan(sql)
	if err != nil {
		return nil, translate(err, sql)
	}
	if depthBound(scanned.Tokens) > maxDepth {
		return nil, TooDeep()
	}
	starts := make([]int32, len(scanned.Tokens))
	for i, t := range scanned.Tokens {
		starts[i] = t.Start
	}
	return starts, nil
}

// TooDeep is the error for a statement that nests beyond a limit.
func TooDeep() *sqlerr.Error {
	return sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded").
		WithHint("The statement nests too deeply. Shorten its chains of operators, joins or set operations.")
}

var mayHoldPassword = regexp.MustCompile(`(?is)\b(create|alter)\s+(user\s+mapping\b|(user|role|group)\b[^;]*('|\$|\bpassword\b))|\boptions\s*\(.*\bpassword\b`)

// translate gives the library's errors an SQLSTATE, and a position in bytes.
func translate(err error, sql string) error {
	failure, ok := errors.AsType[*grammar.Error](err)
	switch {
	case !ok && strings.Contains(err.Error(), "invalid UTF-8"):
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	case !ok && strings.Contains(err.Error(), "recursion depth"), ok && strings.HasPrefix(failure.Message, "memory exhausted"):
		return TooDeep()
	case !ok:
		return sqlerr.Internal("cannot read the syntax tree: %v", err)
	}
	code := codeOf(failure.Message)
	if code == sqlerr.InvalidEscapeSequence && strings.Contains(strings.ToUpper(sql), "U&") { // the same words, for another literal
		code = sqlerr.SyntaxError
	}
	if problem, _, _ := strings.Cut(failure.Message, " at or near "); mayHoldPassword.MatchString(sql) {
		line := strings.Count(sql[:max(byteOffset(sql, failure.Cursorpos-1), 0)], "\n") + 1
		return sqlerr.New(code, "%s in line %d", problem, line).WithDetail("The text is not shown, as it may hold a password.")
	}
	return sqlerr.New(code, "%s", failure.Message).At(byteOffset(sql, failure.Cursorpos-1))
}

// codeOf tells the grammar's few other errors from syntax errors. The library drops their codes.
func codeOf(message string) sqlerr.Code {
	switch {
	case strings.Contains(message, " at or near "):
		return sqlerr.SyntaxError
	case strings.HasSuffix(message, " is reserved"), strings.HasSuffix(message, " cannot be used as a role name here"):
		return "42939"
	case strings.HasPrefix(message, "UNENCRYPTED PASSWORD"):
		return sqlerr.FeatureNotSupported
	case message == "invalid Unicode escape" || message == "invalid Unicode escape value":
		return sqlerr.InvalidEscapeSequence
	case strings.HasPrefix(message, "unrecognized JSON encoding"):
		return sqlerr.InvalidParameterValue
	case strings.HasPrefix(message, "frame "):
		return sqlerr.WindowingError
	case strings.HasPrefix(message, "invalid byte sequence"):
		return sqlerr.CharacterNotInRepertoire
	case strings.HasPrefix(message, "precision for type float"):
		return sqlerr.InvalidParameterValue
	case strings.Contains(message, "not yet implemented"), strings.Contains(message, "not implemented"):
		return sqlerr.FeatureNotSupported
	}
	return sqlerr.SyntaxError
}

func byteOffset(sql string, characters int) int {
	if characters < 0 {
		return -1
	}
	for offset := range sql {
		if characters == 0 {
			return offset
		}
		characters--
	}
	return len(sql)
}
