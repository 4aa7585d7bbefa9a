package formatting

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func formatNumber(c *lift.Call, args []types.Value) (types.Value, error) {
	t, err := cached(c, args[1].String, parseNumberTemplate)
	if err != nil {
		return types.Null, err
	}
	if t.scientific {
		return lift.String(t.scientificText(c.Args[0], args[0])), nil
	}
	if err := t.checkRange(c.Args[0], args[0]); err != nil {
		return types.Null, err
	}
	w := numberWriter{numberTemplate: t, out: c.Buffer, leads: t.signLeads()}
	w.start(w.decimalText(c.Args[0], args[0]))
	for _, n := range t.nodes {
		w.write(n)
	}
	return lift.String(c.Keep(w.out)), w.err
}

// checkRange fails where PostgreSQL goes through an integer: an int4 for RN, and the value's own type for V.
func (t *numberTemplate) checkRange(of types.Type, v types.Value) error {
	n := v.Numeric
	if of.IsInteger() {
		n = numeric.FromInt(v.Int)
	}
	switch {
	case t.roman && !n.IsFinite():
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert %s to integer", n)
	case t.roman:
		of, n = types.Int4, n.Round(0)
	case of.IsInteger():
		n = n.Shift(t.shift)
	default:
		return nil
	}
	least, greatest := of.IntegerRange()
	if whole, ok := n.Int64At(0); !ok || whole < least || whole > greatest {
		return lift.OutOfRange(of)
	}
	return nil
}

func (t *numberTemplate) overflowText() string {
	return strings.Repeat("#", t.whole) + "." + strings.Repeat("#", t.fraction)
}

func (t *numberTemplate) scientificText(of types.Type, v types.Value) (text string) {
	n := v.Numeric
	switch {
	case !n.IsFinite() || math.IsNaN(v.Float) || math.IsInf(v.Float, 0):
		return " " + t.overflowText() + "####"
	case of.IsFloat():
		text = strconv.FormatFloat(v.Float, 'e', t.fraction, 64)
	default:
		if of.IsInteger() {
			n = numeric.FromInt(v.Int)
		}
		exponent := n.Exponent() * vector.Bit(n.Sign() != 0)
		text = fmt.Sprintf("%se%+03d", n.Shift(-exponent).Round(t.fraction), exponent)
	}
	if text[0] != '-' {
		return " " + text
	}
	return text
}

// numberWriter fills a template's places with a number's digits.
type numberWriter struct {
	numberTemplate
	out   []byte
	leads bool

	digits   string // with the point, and without the sign
	negative bool
	padding  int // places before the first digit
	lastKept int // with FM, the last of digits that counts; otherwise -1

	place, next int // in the template, and in digits
	signPending bool
	afterDigit  bool
	err         error
}

// decimalText rounds a value as the template asks. A float shows only the digits that it is sure of.
func (w *numberWriter) decimalText(of types.Type, v types.Value) string {
	w.whole += w.shift
	switch {
	case of.IsInteger():
		v.Numeric = numeric.FromInt(v.Int)
	case !of.IsFloat():
	default:
		f, sure := v.Float*math.Pow10(w.shift), 15
		if of.ID == types.Float4ID {
			sure = 6
		}
		w.fraction = min(w.fraction, max(sure-len(fixed(math.Abs(f), 0)), 0))
		return fixed(f, w.fraction)
	}
	return v.Numeric.Shift(w.shift).Round(w.fraction).String()
}

func fixed(f float64, fraction int) string {
	if math.IsInf(f, 0) {
		return numeric.FromFloat(f, 1).String()
	}
	return strconv.FormatFloat(f, 'f', fraction, 64)
}

func (w *numberWriter) start(text string) {
	w.digits, w.negative = strings.CutPrefix(text, "-")
	whole, _, _ := strings.Cut(w.digits, ".")
	if w.padding = w.whole - len(whole); w.padding < 0 && !w.roman {
		w.digits, w.padding = w.overflowText(), 0
	}
	w.signPending = !w.minus && (w.plus || w.negative || !w.fill || w.sign)
	w.brackets = w.brackets && (w.negative || !w.fill)
	if w.lastKept = -1; w.fill && w.point && strings.Contains(w.digits, ".") {
		w.lastKept = max(len(strings.TrimRight(w.digits, "0"))-1, min(w.lastZero-w.padding, len(w.digits)-1))
	}
}

func (w *numberWriter) signByte() byte { return "+-"[vector.Bit(w.negative)] }

// symbol writes a character if it applies, and otherwise the blank that FM leaves out.
func (w *numberWriter) symbol(c byte, applies bool) {
	if applies {
		w.out = append(w.out, c)
	} else if !w.fill {
		w.out = append(w.out, ' ')
	}
}

func (w *numberWriter) write(n node) {
	switch n.key {
	case "":
		w.out = append(w.out, n.text...)
	case "9", "0", ".", "D":
		if !w.roman {
			w.writePlace(n.key == "0")
		}
	case ",", "G":
		w.symbol(',', w.afterDigit)
	case "L":
		w.out = append(w.out, ' ')
	case "MI":
		w.symbol('-', w.negative)
	case "PL":
		w.symbol('+', !w.negative)
	case "SG":
		w.out = append(w.out, w.signByte())
	case "RN":
		numeral := strings.Repeat("#", 15)
		if value, err := strconv.ParseInt(w.digits, 10, 16); err == nil && value >= 1 && value < 4000 && !w.negative {
			numeral = inCaseOf(n.text, roman(value))
		}
		w.out = fmt.Appendf(w.out, "%*s", 15*vector.Bit(!w.fill), numeral)
	case "TH":
		switch {
		case w.roman || w.negative || w.point || w.digits[0] == '#':
		case !isDigit(w.digits[len(w.digits)-1]):
			w.err = sqlerr.New(sqlerr.InvalidTextRepresentation, `"%s" is not a number`, w.digits)
		default:
			w.out = append(w.out, inCaseOf(n.text, ordinalSuffix([]byte(w.digits)))...)
		}
	}
}

func (w *numberWriter) writePlace(forced bool) {
	zeroPadded := w.firstZero > 0 && w.place >= w.firstZero-1
	// The 0 of 0.5 is not shown, unless with FM nothing would follow the point.
	hiddenZero := w.firstZero == 0 && w.next == 0 && w.digits[0] == '0' && w.fraction > 0
	bareZero := hiddenZero && w.lastKept >= 0 && w.digits[w.lastKept] == '.'
	if w.signPending && (w.place >= w.padding || zeroPadded) && (!hiddenZero || bareZero) {
		w.writeLeadingSign()
	}
	switch w.afterDigit = false; {
	case w.place < w.padding:
		w.symbol('0', zeroPadded)
		w.afterDigit = zeroPadded
	case w.next >= len(w.digits):
	case hiddenZero:
		w.symbol('0', bareZero)
		w.next++
	default:
		if c := w.digits[w.next]; w.lastKept < 0 || w.next <= w.lastKept || forced {
			w.out, w.afterDigit = append(w.out, c), c != '.'
		}
		w.next++
	}
	if w.place++; w.place == w.whole+w.fraction+vector.Bit(w.point) {
		if w.brackets {
			w.symbol('>', w.negative)
		} else if w.sign && !w.leads {
			w.out = append(w.out, w.signByte())
		}
	}
}

func (w *numberWriter) writeLeadingSign() {
	switch w.signPending = false; {
	case w.leads:
		w.out = append(w.out, w.signByte())
	case w.sign:
	case w.brackets:
		w.symbol('<', w.negative)
	default:
		w.symbol('-', w.negative)
	}
}
