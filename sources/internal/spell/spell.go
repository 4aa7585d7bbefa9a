// Package spell finds the type that some texts are spelled as, and reads them as it.
package spell

import (
	"strings"

	"github.com/pail/pail/internal/types"
)

// Forms is the set of ways in which a text can be read. Those of a column are
// the intersection of its values', so the order of the values does not matter.
type Forms uint16

// A reading needs a kind and a notation.
const (
	integer Forms = 1 << iota
	decimal
	float
	boolean
	date
	timestamp
	instant

	// Plain is the notation that reads the same everywhere.
	Plain
	// English is 1,234.5 and 12/31/2024.
	English
	// European is 1.234,5 and 31/12/2024.
	European
	// Templated is the notation of a Template.
	Templated

	// doubtful marks a number that does not show which mark is the decimal one.
	doubtful
	// wordy marks NaN and the infinities, which alone do not make a column numeric.
	wordy
	// wholeInEnglish and wholeInEuropean mark an integer with or without that notation's marks between thousands.
	wholeInEnglish
	wholeInEuropean
	// pointless marks a number that has no point.
	pointless

	// Any are the forms of a column with no values.
	Any = ^Forms(0)

	anyNotation = Plain | English | European
	anyNumber   = integer | decimal | float
	// neutral is a number that has no mark at all.
	neutral = anyNotation | doubtful | pointless
)

// Classify returns the forms of a text that has no space around it.
func Classify(s string) Forms {
	if forms := Number(s); forms != 0 {
		return forms
	}
	if forms := ISO(s); forms != 0 {
		return forms
	}
	switch {
	case strings.EqualFold(s, "true"), strings.EqualFold(s, "false"):
		return boolean | Plain
	case strings.HasPrefix(s, printedMinus):
		return Classify("-" + s[len(printedMinus):])
	case isNumberWord(s):
		return decimal | float | neutral | wordy
	}
	return groupedNumber(s) | localMoment(s)
}

// Typed reports whether a text looks like something other than words.
func Typed(s string) bool {
	forms := Classify(Trim(s))
	return forms != 0 && forms&wordy == 0
}

// IsMoment reports whether a text looks like a date or a time.
func IsMoment(s string) bool { return Classify(Trim(s))&(timestamp|instant) != 0 }

// Trim drops the spaces and tabs around a text.
func Trim(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\r\n")
}

// Convention is what a table, beyond one column, says of its numbers.
type Convention uint8

// The conventions, from the least evidence to the most.
const (
	// PointLikely never takes a comma as the decimal mark.
	PointLikely Convention = iota
	// CommaPossible takes it so if a value of the column shows it.
	CommaPossible
	// CommaLikely also takes it so in 1,234.
	CommaLikely
	// EnglishShown and EuropeanShown follow a column that has both marks, as in 1,234.5.
	EnglishShown
	EuropeanShown
	PointStated
	CommaStated
)

// Shows returns the convention that a column is evidence of, if that is more than c.
func (f Forms) Shows(c Convention) Convention {
	switch {
	case f&decimal != 0 && f&(anyNotation|doubtful) == English:
		return max(c, EnglishShown)
	case c == PointLikely || !f.showsDecimalComma():
		return c
	case f&pointless == 0:
		return max(c, EuropeanShown)
	}
	return max(c, CommaLikely)
}

// showsDecimalComma reports whether the column is of numbers, of which one surely has a decimal comma.
func (f Forms) showsDecimalComma() bool {
	return f&decimal != 0 && f&(anyNotation|doubtful) == European
}

// Resolve returns the narrowest type that reads every value in just one way, and the notation to read them in.
func (f Forms) Resolve(c Convention) (types.Type, Forms) {
	notation := f.notation(c)
	switch {
	case f == Any, notation == 0, f&wordy != 0:
		return types.Text, Plain
	case f&integer != 0, notation == English && f&wholeInEnglish != 0, notation == European && f&wholeInEuropean != 0:
		return types.Int8, notation
	case f&decimal != 0:
		return types.Numeric, notation
	case f&float != 0:
		return types.Float8, notation
	case f&boolean != 0:
		return types.Bool, notation
	case f&date != 0:
		return types.Date, notation
	case f&timestamp != 0:
		return types.Timestamp, notation
	case f&instant != 0:
		return types.Timestamptz, notation
	}
	return types.Text, Plain
}

func (f Forms) notation(c Convention) Forms {
	switch notations := f & anyNotation; {
	case f&Templated != 0:
		return Templated
	case f&integer == 0 && f&anyNumber != 0:
		return f.numberNotation(c)
	case notations&Plain != 0:
		return Plain
	case notations == English, notations == European:
		return notations
	}
	return 0
}

func (f Forms) numberNotation(c Convention) Forms {
	switch {
	case c == CommaStated, c == EuropeanShown && f&European != 0:
		return f & European
	case c == CommaLikely && f&Plain != 0 && f&European != 0:
		return 0 // 1.234 beside a column of decimal commas
	case f&Plain != 0:
		return Plain
	case c == PointStated, c == EnglishShown && f&English != 0:
		return f & English
	case c == CommaLikely && f&European != 0, c != PointLikely && f.showsDecimalComma():
		return European
	case f&doubtful != 0:
		return 0
	}
	return f & English
}

// PlainType returns the narrowest type that all of texts have in the plain notation.
func PlainType(texts []string) types.Type {
	forms := Any
	for _, s := range texts {
		forms &= Classify(s)
	}
	if t, notation := forms.Resolve(PointLikely); notation == Plain {
		return t
	}
	return types.Text
}
