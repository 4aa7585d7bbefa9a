package formatting

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// numberReader takes a number from text, about one character for each node of the template.
type numberReader struct {
	numberTemplate
	rest      string
	signRead  byte
	digits    []byte
	fractions int // digits read after the point; -1 before it
}

func parseNumber(c *lift.Call, text, template string) (numeric.Numeric, error) {
	t, err := cached(c, template, parseNumberTemplate)
	switch {
	case err != nil || template == "":
		return numeric.Numeric{}, cmp.Or(err, lift.ErrNull)
	case t.roman:
		return numeric.Numeric{}, sqlerr.Unsupported(`"RN" for input`)
	case t.scientific:
		return numeric.Numeric{}, sqlerr.Unsupported(`"EEEE" for input`)
	}
	r := numberReader{numberTemplate: t, rest: text, fractions: -1}
	for _, n := range t.nodes {
		r.read(n.key)
	}
	n, err := numeric.Parse(string(cmp.Or(r.signRead, ' ')) + string(r.digits))
	if err == nil {
		n, err = n.Fit(t.whole+t.shift+max(r.fractions, 0), max(r.fractions, 0))
	}
	if err != nil || !t.shifted {
		return n, err
	}
	factor, err := numeric.Power(numeric.FromInt(10), numeric.FromInt(int64(-t.shift)))
	return numeric.Mul(n, factor), err
}

// take consumes one of the given characters, and returns it or 0.
func (r *numberReader) take(set string) byte {
	if r.rest == "" || strings.IndexByte(set, r.rest[0]) < 0 {
		return 0
	}
	c := r.rest[0]
	r.rest = r.rest[1:]
	return c
}

func (r *numberReader) skip() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

// skipText skips a character that cannot be part of a number.
func (r *numberReader) skipText() {
	if r.rest != "" && strings.IndexByte("0123456789.,+-", r.rest[0]) < 0 {
		r.skip()
	}
}

func (r *numberReader) read(key string) {
	switch key {
	case "":
		r.skip()
	case "9", "0", ".", "D":
		r.readPlace(key == "9" || key == "0")
	case ",", "G":
		if !r.fill {
			r.take(",")
		}
	case "L":
		r.skipText()
	case "TH":
		if !r.point {
			r.skipText()
			r.skipText()
		}
	case "MI", "PL", "SG":
		if sign := r.take(map[string]string{"MI": "-", "PL": "+", "SG": "+-"}[key]); sign != 0 {
			r.signRead = sign
		} else {
			r.skipText()
		}
	}
}

func (r *numberReader) readPlace(forDigit bool) {
	if r.take(" "); r.signRead == 0 && forDigit && len(r.digits) == 0 {
		if r.signRead = r.take("+-"); r.brackets && r.take("<") != 0 {
			r.signRead = '-'
		}
	}
	switch {
	case r.rest == "":
		return
	case isDigit(r.rest[0]) && r.fractions == r.fraction:
	case isDigit(r.rest[0]):
		r.digits, r.fractions = append(r.digits, r.rest[0]), r.fractions+vector.Bit(r.fractions >= 0)
	case r.rest[0] == '.' && r.point && r.fractions < 0:
		r.digits, r.fractions = append(r.digits, '.'), 0
	case r.signRead == 0 && len(r.digits) > 0 && (r.plus || r.minus) && (r.rest[0] == '-' || r.rest[0] == '+'):
		r.signRead = r.rest[0]
	}
	if r.rest = r.rest[1:]; r.sign && r.signRead == 0 && len(r.digits) > 0 {
		r.signRead = r.take("+-")
	}
}
