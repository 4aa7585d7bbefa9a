package spark

import (
	"fmt"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// PostgreSQL picks the scale of each quotient by its operands' leading groups of four digits, so that it has 16 digits
// or more. Spark's own division has one scale for all rows, and rounding that again would not be exact. So the digits
// of both operands are divided as whole numbers, the dividend's shifted to the scale that PostgreSQL would pick.
const (
	groupDigits       = 4
	significantDigits = 16
	// quotientDigits is the most that a quotient has, unless an operand's scale asks for more.
	quotientDigits = 21
	// maxQuotientDigits is what Spark's division of the longest whole numbers leaves room for.
	maxQuotientDigits = 30
)

func divideNumerics(c *call) (remote.Term, error) {
	return quotient(c.args[0], c.args[1], shapeOf(c.args[0]).whole+shapeOf(c.args[1]).scale)
}

// quotient divides numerics, given the most whole digits that the result can have.
func quotient(dividend, divisor remote.Term, whole int) (remote.Term, error) {
	a, b := shapeOf(dividend), shapeOf(divisor)
	leastScale, divisorDigits := max(a.scale, b.scale), max(b.whole+b.scale, 1)
	// The least dividend and the greatest divisor give the greatest scale.
	result := shape{whole, max(significantDigits+groupDigits*(groupOf(b.whole-1)-groupOf(-a.scale)+1), leastScale), true}
	shifted := shape{whole: max(divisorDigits+quotientDigits, a.whole+leastScale+b.scale)}
	if result.check() != nil || shifted.check() != nil || whole+leastScale > maxQuotientDigits {
		return remote.Term{}, noExactMatch("a quotient that may need more than %d digits", maxDigits)
	}
	operands := fill("named_struct('a', $1, 'b', $2, 'sign', if(($3 < 0) = ($4 < 0), '', '-'), 'least', greatest($5, $6))",
		digitsOf(dividend), digitsOf(divisor), valueOf(dividend), valueOf(divisor), scaleOf(dividend), scaleOf(divisor))
	groupA, firstA := leadingGroup("o.a", a.scale)
	groupB, firstB := leadingGroup("o.b", b.scale)
	scale := fmt.Sprintf("greatest(%d - %d * (%s - %s - int(%s <= %s)), o.least)", significantDigits, groupDigits, groupA, groupB, firstA, firstB)
	wholes := fmt.Sprintf("named_struct('a', CAST(concat('0', o.a, 'E', n + %d) AS %s), 'b', CAST(concat('0', o.b) AS %s))",
		b.scale-a.scale, typeName(shifted.decimal()), typeName(types.NumericOf(divisorDigits, 0)))
	rounded := fmt.Sprintf("CAST((w.a - w.a %% w.b) / w.b AS DECIMAL(%d,0)) + int(2 * (w.a %% w.b) >= w.b)", maxQuotientDigits)
	t, err := result.termShowing(cast(remote.Text("concat(o.sign, "+rounded+", 'E-', n)"), result.decimal()), remote.Text("n"))
	t.SQL = let("o", operands, let("n", remote.Text(scale), let("w", remote.Text(wholes), t.SQL)))
	return t, err
}

// let names a value within a body, so that neither its text nor its work is repeated.
func let(name string, value, body remote.SQL) remote.SQL {
	return fill("transform(array($1), "+name+" -> $2)[0]", value, body)
}

// groupOf is the group of the digit for a power of ten.
func groupOf(exponent int) int { return exponent >> 2 }

// digitsOf spells a numeric's digits, with no sign, point or leading zeros.
func digitsOf(t remote.Term) remote.SQL {
	return fill("trim(LEADING '-0' FROM replace(string($1), '.', ''))", valueOf(t))
}

// leadingGroup spells the place and the value of the first group of some digits. Both are 0 for zero.
func leadingGroup(digits string, scale int) (place, value string) {
	exponent := fmt.Sprintf("length(%s) - %d", digits, scale+1)
	return fmt.Sprintf("if(%s = '', 0, shiftright(%s, 2))", digits, exponent),
		fmt.Sprintf("int(rpad(%s, pmod(%s, %d) + 1, '0'))", digits, exponent, groupDigits)
}
