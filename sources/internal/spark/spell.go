package spark

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// kind is a family of types that are spelled alike. A type that Spark lacks has none.
type kind string

const (
	boolKind     kind = "bool"
	intKind      kind = "int"
	floatKind    kind = "float"
	numericKind  kind = "numeric"
	textKind     kind = "text"
	charKind     kind = "char"
	bytesKind    kind = "bytea"
	dateKind     kind = "date"
	momentKind   kind = "moment"
	intervalKind kind = "interval"
)

var counterparts = map[types.ID]struct {
	kind kind
	name string
}{
	types.BoolID: {boolKind, "BOOLEAN"},
	types.Int2ID: {intKind, "SMALLINT"}, types.Int4ID: {intKind, "INT"}, types.Int8ID: {intKind, "BIGINT"},
	types.Float4ID: {floatKind, "FLOAT"}, types.Float8ID: {floatKind, "DOUBLE"},
	types.NumericID: {numericKind, "DECIMAL(20,0)"}, // in a file, only an unsigned long has no precision
	types.TextID:    {textKind, "STRING"}, types.VarcharID: {textKind, "STRING"}, types.BpcharID: {charKind, "STRING"},
	types.ByteaID:     {bytesKind, "BINARY"},
	types.DateID:      {dateKind, "DATE"},
	types.TimestampID: {momentKind, "TIMESTAMP_NTZ"}, types.TimestamptzID: {momentKind, "TIMESTAMP"},
	// No interval of Spark's holds both months and days, and can be returned.
	types.IntervalID: {intervalKind, "STRUCT<months: INT, days: INT, micros: BIGINT>"},
}

func kindOf(t types.Type) kind { return counterparts[t.ID].kind }

func typeName(t types.Type) string {
	if precision, scale, ok := t.PrecisionScale(); ok {
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
	}
	return counterparts[t.ID].name
}

// fill puts parts in the places of $1 to $9. The pattern holds nothing of the user's.
func fill(pattern string, parts ...remote.SQL) (sql remote.SQL) {
	for {
		before, after, found := strings.Cut(pattern, "$")
		if sql = append(sql, remote.Text(before)...); !found {
			return sql
		}
		sql, pattern = append(sql, parts[after[0]-'1']...), after[1:]
	}
}

func cast(sql remote.SQL, t types.Type) remote.SQL { return fill("CAST($1 AS "+typeName(t)+")", sql) }

func null(t types.Type) remote.SQL { return cast(remote.Text("NULL"), t) }

// raise spells an error that Spark lacks. translateError reads it back.
func raise(code sqlerr.Code, message string) string {
	return fmt.Sprintf("raise_error('%s%s %s')", raisedMark, code, message)
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// quoteText writes by its number each character that a stage of Spark's parser could take for more than text.
func quoteText(text string) string {
	quoted := []byte{'\''}
	for _, r := range text {
		switch {
		case utf16.RuneLen(r) == 2:
			quoted = fmt.Appendf(quoted, `\U%08X`, r)
		case r < ' ', strings.ContainsRune(`'"\$`, r):
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = utf8.AppendRune(quoted, r)
		}
	}
	return string(append(quoted, '\''))
}

// noExactMatch is the error for something that Spark would not compute exactly as PostgreSQL does.
func noExactMatch(format string, args ...any) error {
	return fmt.Errorf("Spark has no exact match for "+format, args...)
}
