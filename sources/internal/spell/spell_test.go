package spell

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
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
	"9007199254740993|1e3":                types.Numeric,
	"0.12345678901234567891|1e3":          types.Numeric,
	"0.30000000000000004|1e-05":           types.Float8,
	"1.000000000000000056e-01":            types.Float8,
	"1.234567890123456789e18":             types.Numeric,
	"$5":                                  types.Text,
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

// TestWhatIsInferredCanBeRead joins the parts of dates and amounts in every way, which a fuzzer is slow to find.
func TestWhatIsInferredCanBeRead(t *testing.T) {
	for _, parts := range [][][]string{
		{
			{"1", "01", "13", "24", "2024", "Jan"}, {"/", ".", "-", " "}, {"2", "02", "13", "Feb", "June"}, {"/", ".", "-", " ", ", "},
			{"00", "03", "99", "2024"}, {"", " 3:04", ", 3:04", " 13:04:05.5", " 3:04 pm", " 13:04 PM"},
		},
		{
			{"", "-", "+", "(", "$", "€ "}, {"", "-", "$", "("}, {"", "0", ".5", ",5", "1,234", "1.234", "1 234,5", "1'234.5", "1e3", "1,5e3"},
			{"", "-", "+", ")", " kr."}, {"", ")", "-", " €"},
		},
	} {
		texts := []string{""}
		for _, choices := range parts {
			var longer []string
			for _, s := range texts {
				for _, choice := range choices {
					longer = append(longer, s+choice)
				}
			}
			texts = longer
		}
		for _, s := range texts {
			checkReadable(t, Trim(s))
		}
	}
}

func checkReadable(t *testing.T, s string) {
	forms := Classify(s)
	for c := PointLikely; c <= CommaStated && forms != 0; c++ {
		settled, notation := forms.Disambiguate(c)
		r := Reading{Type: settled.Type(), Notation: notation, Convention: c, OneCurrency: true}
		if _, err := NewParser(r).Parse(s); err != nil {
			t.Errorf("%q is inferred to be %s, but: %v", s, r.Type, err)
			return
		}
	}
}

func TestNearFloatAgreesWithPrinting(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	const draws = 20_000
	for range draws {
		digits := strconv.FormatInt(1e15+random.Int64N(99e15), 10)
		point := 1 + random.IntN(len(digits)-1)
		if s := digits[:point] + "." + digits[point:]; nearFloat(digits[:point], digits[point:]) {
			if quick++; !spellsFloat(s) {
				t.Fatalf("%s is taken for a float", s)
			}
		}
	}
	if quick < draws/10 {
		t.Errorf("only %d of %d took the fast way", quick, draws)
	}
}

// typed has columns as people type them, and their values. A column that has none stays text.
var typed = map[string]string{
	"+50.00|-12.50|+9":            "50.00|-12.50|9",
	"+5|-3":                       "5|-3",
	"+4930123|4930124":            "",
	"+49 301 234|+49 301 235":     "",
	"300|(25)|45-":                "300|-25|-45",
	"$ 5|$ -|- $":                 "5|0|0",
	"3,00+|2,50-":                 "3.00|-2.50",
	"18+|-2":                      "",
	"(1)|(2)":                     "",
	"45,50-|1.200,00":             "-45.50|1200.00",
	"$1,200|-$3|$-4|($5)|$ (6)|0": "1200|-3|-4|-5|-6|0",
	"9,50 €|-1.200,00\u00a0€":     "9.50|-1200.00",
	"CHF 1'234.50|CHF 2":          "1234.50|2",
	"₹1,23,456.00":                "123456.00",
	"$9.00|€9.00":                 "",
	"12%|5 kg":                    "",
	"--5|(-5)":                    "",
	"1/31/24|12/5/99":             "2024-01-31|1999-12-05",
	"31.01.24|05.02.24":           "2024-01-31|2024-02-05",
	"31/01/24|05/02/24 3:04 PM":   "2024-01-31 00:00:00|2024-02-05 15:04:00",
	"31-Jan-24|Feb 5 2024":        "2024-01-31|2024-02-05",
	"31.01.2024|15/02/2024":       "2024-01-31|2024-02-15",
	"31.01.2024|01/02/2024":       "",
	"24-01-31|24-02-15":           "",
	"24/01/31|24/02/15":           "",
	"1.14.10|10.13.16":            "",
}

func TestAsPeopleType(t *testing.T) {
	for column, want := range typed {
		texts, forms := strings.Split(column, "|"), Any
		for _, s := range texts {
			forms &= Classify(s)
		}
		c := forms.Shows(CommaPossible)
		settled, notation := forms.Disambiguate(c)
		var got []string
		if typ := settled.Type(); typ != types.Text {
			parser := NewParser(Reading{Type: typ, Notation: notation, Convention: c, OneCurrency: settled.OneCurrency()})
			for _, s := range texts {
				v, err := parser.Parse(s)
				if err != nil {
					t.Fatalf("%s: %v", column, err)
				}
				got = append(got, codec.Format(typ, v, codec.DefaultStyle()))
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", column, got, want)
		}
	}
}

// FuzzSpell demands that a text can be read as the type inferred from it, and that the fast ways agree with the types' own.
func FuzzSpell(f *testing.F) {
	for _, texts := range slices.AppendSeq(slices.Collect(maps.Keys(columns)), maps.Keys(typed)) {
		for s := range strings.SplitSeq(texts, "|") {
			f.Add(s)
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		s = Trim(s)
		checkReadable(t, s)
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
