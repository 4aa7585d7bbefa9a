package codec

import (
	"strconv"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// ColumnParser is ParseText for some rows of strings. out is Reset to the type's storage, and its strings last until the next call.
type ColumnParser func(out *vector.Vector, texts []string, rows vector.Selection) error

// NewColumnParser returns nil unless t has no modifier, and is one of the types that text is most often cast to.
// Those have loops of their own, since passing a types.Value around takes longer than parsing a number.
func NewColumnParser(t types.Type, style *Style) ColumnParser {
	ints := func(parse func(string) (int64, error)) ColumnParser {
		return func(out *vector.Vector, texts []string, rows vector.Selection) error {
			return parseEach(out.Ints, texts, rows, parse)
		}
	}
	switch t {
	case types.Int2, types.Int4, types.Int8:
		least, greatest := t.IntegerRange()
		return ints(func(s string) (int64, error) {
			if n, err := strconv.Atoi(s); err == nil && least <= int64(n) && int64(n) <= greatest {
				return int64(n), nil
			}
			return parseInteger(t, s)
		})
	case types.Date:
		return ints(style.parser().Date)
	case types.Timestamp:
		return ints(style.parser().Timestamp)
	case types.Timestamptz:
		return ints(style.parser().Timestamptz)
	case types.Float4, types.Float8:
		return func(out *vector.Vector, texts []string, rows vector.Selection) error {
			return parseEach(out.Floats, texts, rows, func(s string) (float64, error) { return parseFloat(t, s) })
		}
	case types.Numeric:
		return func(out *vector.Vector, texts []string, rows vector.Selection) error {
			err := parseEach(out.Numerics, texts, rows, numeric.Parse)
			out.Narrow(rows)
			return err
		}
	case types.UUID:
		var arena vector.Arena
		return func(out *vector.Vector, texts []string, rows vector.Selection) error {
			arena.Reset()
			return parseEach(out.Strings, texts, rows, func(s string) (string, error) {
				raw, err := decodeUUID(s)
				return arena.CopyBytes(raw[:]), err
			})
		}
	case types.JSONB:
		return newDocumentParser()
	}
	return nil
}

// newDocumentParser builds every row in the same memory.
func newDocumentParser() ColumnParser {
	var (
		arena    vector.Arena
		document jsonb.Builder
	)
	return func(out *vector.Vector, texts []string, rows vector.Selection) error {
		arena.Reset()
		return parseEach(out.Strings, texts, rows, func(s string) (string, error) {
			err := jsontext.Parse(s, &document)
			return arena.Copy(string(document.Finish())), err
		})
	}
}

func parseEach[T any](out []T, texts []string, rows vector.Selection, parse func(string) (T, error)) (err error) {
	for _, i := range rows {
		if out[i], err = parse(texts[i]); err != nil {
			return err
		}
	}
	return nil
}
