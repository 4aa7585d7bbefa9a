// Package spell infers a column's type from how its values are written, and parses them as that type.
package spell

import (
	"strings"

	"github.com/pail/pail/internal/types"
)

// Forms is the set of ways in which a text can be read. Those of a column are
// the intersection of its values', so the order of the values does not matter.
type Forms uint64

// A reading needs a kind and a notation.
const (
	integer Forms = 1 << iota
	// decimal is a number with no exponent, and float one that float8 holds without rounding.
	decimal
	float
	// number is any number: numeric holds them all.
	number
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

	// ambiguousMark marks a number that does not show which mark is the decimal one.
	ambiguousMark
	// wordy marks what alone does not make a column numeric: NaN, the infinities, and (1), which may be a footnote.
	wordy
	// wholeInEnglish and wholeInEuropean mark an integer with or without that notation's marks between thousands.
	wholeInEnglish
	wholeInEuropean
	// noPoint marks a number that has no point.
	noPoint
	// codeLike marks digits with a plus or no sign, as a telephone number has.
	codeLike
	// canonical marks a text that is as PostgreSQL would print or read it: no plus, brackets, currency or short year.
	canonical

	// evident marks a date that can be read in only one order.
	evident
	// yearFirst marks a date such as 24-01-31, whose year may be at either end.
	yearFirst
	// slashed, dotted and dashed are the punctuation of a date that ends in its year. Any other date has all three.
	slashed
	dotted
	dashed
	// longYear and shortYear are its year's four digits or two.
	longYear
	shortYear

	// firstCurrency is the bit of currencies[0]. A number with no currency has the bits of all.
	firstCurrency
)

const (
	// Any are the forms of a column with no values.
	Any = ^Forms(0)

	anyNotation    = Plain | English | European
	anyNumber      = integer | decimal | float | number
	anyMoment      = date | timestamp | instant
	anyPunctuation = slashed | dotted | dashed
	anyCurrency    = ^(firstCurrency - 1)
	// neutral is a number that has no mark at all.
	neutral = anyNotation | ambiguousMark | noPoint
	// orderly is a date whose spelling shows its order, as that of ISO 8601 does.
	orderly = anyNotation | evident | anyPunctuation | longYear | shortYear
)

// Classify returns the forms of a text that has no space around it.
func Classify(s string) Forms {
	if forms := Number(s); forms&integer != 0 && s[0] != '-' {
		return forms | codeLike | canonical | anyCurrency
	} else if forms != 0 {
		return forms | canonical | anyCurrency
	}
	if forms := ISO(s); forms != 0 {
		return forms
	}
	switch {
	case strings.EqualFold(s, "true"), strings.EqualFold(s, "false"):
		return boolean | Plain | canonical
	case isNumberWord(s):
		return decimal | float | number | neutral | wordy | canonical | anyCurrency
	}
	if forms := localMoment(s); forms != 0 {
		return forms
	}
	return splitAmount(s).forms()
}

// Typed reports whether a text looks like something other than words.
func Typed(s string) bool {
	s = Trim(s)
	return Classify(s) != 0 && !isNumberWord(s)
}

// MeansMissing reports whether a text is one of the usual words for no value. Only the option null makes one a null.
func MeansMissing(s string) bool {
	switch strings.ToLower(Trim(s)) {
	case "na", "n/a", "#n/a", "nan", "null", "none", `\n`, "-", "?":
		return true
	}
	return false
}

// IsMoment reports whether every value is a date or a time in some notation.
func (f Forms) IsMoment() bool { return f != Any && f&anyMoment != 0 }

// IsMoment reports whether a text looks like a date or a time.
func IsMoment(s string) bool { return Classify(Trim(s))&anyMoment != 0 }

// ValueLike is Typed, but also takes the codes, such as 00501, that stay text.
func ValueLike(s string) bool {
	return Typed(s) || strings.ContainsAny(s, "0123456789") && strings.Trim(s, "0123456789 +-.:/") == ""
}

// Trim drops the spaces and tabs around a text.
func Trim(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\r\n")
}

// IsNumber reports whether every value is a number in some notation.
func (f Forms) IsNumber() bool { return f != Any && f&number != 0 && f&wordy == 0 }

// Disambiguate chooses the notation that reads every value in just one way, and returns the forms that are left in it.
// If there is no such notation, there are none. The settled forms of several files may be intersected.
func (f Forms) Disambiguate(c Convention) (settled, notation Forms) {
	switch notation = f.notation(c); {
	case f == Any:
		return f, Plain
	case notation == 0:
		return 0, Plain
	case notation == English && f&wholeInEnglish != 0, notation == European && f&wholeInEuropean != 0:
		f |= integer
	}
	return f, notation
}

func (f Forms) notation(c Convention) Forms {
	switch {
	case f&Templated != 0:
		return Templated
	case f&anyMoment != 0:
		return f.dateNotation()
	case f&integer == 0 && f&number != 0:
		return f.numberNotation(c)
	}
	return f & Plain
}

// Type returns the narrowest type of settled forms.
func (f Forms) Type() types.Type {
	switch {
	case f == Any, f&wordy != 0, f&(codeLike|canonical) == codeLike, f&number != 0 && !f.OneCurrency():
		return types.Text
	case f&integer != 0:
		return types.Int8
	case f&(decimal|float) == float:
		return types.Float8
	case f&number != 0:
		return types.Numeric
	case f&boolean != 0:
		return types.Bool
	case f&date != 0:
		return types.Date
	case f&timestamp != 0:
		return types.Timestamp
	case f&instant != 0:
		return types.Timestamptz
	}
	return types.Text
}

// PlainType returns the narrowest type whose input function reads all of texts.
func PlainType(texts []string) types.Type {
	forms := Any
	for _, s := range texts {
		forms &= Classify(s)
	}
	if settled, notation := forms.Disambiguate(PointLikely); notation == Plain && settled&canonical != 0 {
		return settled.Type()
	}
	return types.Text
}
