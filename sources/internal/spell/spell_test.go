package spell

import (
	"strings"
	"testing"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

var columns = map[string]types.Type{
	"0|-12|9223372036854775807":           types.Int8,
	"1|9223372036854775808":               types.Numeric,
	"1|.5|NaN":                            types.Numeric,
	"1|2.5E-3":                            types.Float8,
	"TRUE|false":                          types.Bool,
	"2024-02-29":                          types.Date,
	"2024-02-29|2024-02-29T08:30":         types.Timestamp,
	"2024-02-29 08:30:00.5+0530":          types.Timestamptz,
	"2024-02-29T08:30Z|2024-02-29":        types.Text,
	"2023-02-29":                          types.Text,
	"007":                                 types.Text,
	"+4930123":                            types.Text,
	"12e345":                              types.Text,
	"1,234|1.234,5|25/04/2024|1\u00a0234": types.Text,
	"1|true":                              types.Text,
	"-":                                   types.Text,
}

func TestPlainType(t *testing.T) {
	for texts, want := range columns {
		if got := PlainType(strings.Split(texts, "|")); got != want {
			t.Errorf("%s: got %s, want %s", texts, got, want)
		}
	}
}

// FuzzSpell demands that a text can be read as the type inferred from it, and that the fast ways agree with the types' own.
func FuzzSpell(f *testing.F) {
	for texts := range columns {
		for s := range strings.SplitSeq(texts, "|") {
			f.Add(s)
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		s = Trim(s)
		for c := PointLikely; c <= CommaStated; c++ {
			typ, notation := Classify(s).Resolve(c)
			if _, err := NewParser(Reading{Type: typ, Notation: notation, Convention: c}).Parse(s); err != nil {
				t.Fatalf("%q is inferred to be %s, but: %v", s, typ, err)
			}
		}
		agrees := func(typ types.Type, fast types.Value) {
			if v, err := codec.ParseText(typ, s, codec.DefaultStyle()); err != nil || codec.Compare(typ, v, fast) != 0 {
				t.Fatalf("%q as %s: the fast way gives %v, and the other %v, %v", s, typ, fast, v, err)
			}
		}
		if coef, scale, ok := Scaled(s); ok {
			agrees(types.Numeric, types.Value{Numeric: numeric.FromScaled(coef, scale)})
		}
		if days, ok := Date(s); ok {
			agrees(types.Date, types.Value{Int: days})
		}
		for _, typ := range []types.Type{types.Timestamp, types.Timestamptz} {
			if micros, ok := Timestamp(s, typ == types.Timestamptz); ok {
				agrees(typ, types.Value{Int: micros})
			}
		}
	})
}
