package formatting

import (
	"cmp"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

var numberKeywords = strings.Fields("9 0 . , D G L B C V EEEE FM MI PL PR SG SP S RN TH")

// numberTemplate is a parsed template for numbers.
type numberTemplate struct {
	nodes []node
	// whole and fraction count the digits around the point, and shift those after V.
	whole, fraction, shift int
	// firstZero and lastZero are the places, counted from 1, of the first 0 before the point and of the last 0.
	firstZero, lastZero int
	// beforeSign is the number of digits before S.
	beforeSign int

	point, shifted, fill, sign, signAfterPoint, minus, plus, brackets, roman, scientific bool
}

func parseNumberTemplate(template string) (t numberTemplate, _ error) {
	t.nodes = scan(template, numberKeywords)
	for _, n := range t.nodes {
		if conflict := t.conflict(n.key); conflict != "" {
			return t, sqlerr.New(sqlerr.SyntaxError, "%s", conflict)
		}
		t.add(n.key)
	}
	return t, nil
}

// conflict says why a keyword cannot follow those before it.
func (t *numberTemplate) conflict(key string) string {
	isPoint, isSign := key == "." || key == "D", key == "MI" || key == "PL" || key == "SG"
	switch {
	case key == "":
	case t.scientific:
		return `"EEEE" must be the last pattern used`
	case (key == "9" || key == "0") && t.brackets:
		return `"` + key + `" must be ahead of "PR"`
	case isPoint && t.point:
		return "multiple decimal points"
	case isPoint && t.shifted || key == "V" && t.point:
		return `cannot use "V" and decimal point together`
	case key == "S" && t.sign:
		return `cannot use "S" twice`
	case key == "S" && (t.plus || t.minus || t.brackets), isSign && t.sign:
		return `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`
	case key == "PR" && (t.sign || t.plus || t.minus):
		return `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`
	case key == "EEEE" && (t.fill || t.sign || t.plus || t.minus || t.brackets || t.roman || t.shifted):
		return `"EEEE" is incompatible with other formats`
	}
	return ""
}

func (t *numberTemplate) add(key string) {
	switch key {
	case "9", "0":
		t.addDigit(key == "0")
	case ".", "D":
		t.point = true
	case "V":
		t.shifted = true
	case "FM":
		t.fill = true
	case "S":
		t.sign, t.signAfterPoint, t.beforeSign = true, t.point, t.whole
	case "MI", "PL", "SG":
		t.minus, t.plus = t.minus || key != "PL", t.plus || key != "MI"
	case "PR":
		t.brackets = true
	case "RN":
		t.roman = true
	case "EEEE":
		t.scientific = true
	}
}

func (t *numberTemplate) addDigit(zero bool) {
	switch {
	case t.shifted && !zero:
		t.shift++
	case t.point:
		t.fraction++
	default:
		if t.whole++; zero {
			t.firstZero = cmp.Or(t.firstZero, t.whole)
		}
	}
	if zero {
		t.lastZero = t.whole + t.fraction
	}
}

// signLeads reports whether S puts the sign before the digits.
func (t *numberTemplate) signLeads() bool {
	return t.sign && !t.signAfterPoint && t.beforeSign != t.whole
}
