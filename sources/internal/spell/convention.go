package spell

// Convention is what a file, beyond one column, says of its decimal mark.
type Convention uint8

// The conventions, from the least evidence to the most.
const (
	// PointLikely is that of a file whose cells are separated by commas. There "1,2" is more often a list than a number.
	PointLikely Convention = iota
	// CommaPossible takes a comma as the decimal mark if a value of the column shows it.
	CommaPossible
	// Unsettled also doubts that 1.250 has a decimal point. Spreadsheets write semicolons where that is 1250.
	Unsettled
	// PointShown and CommaShown follow a value such as 0.25, or 0,25.
	PointShown
	CommaShown
	// EnglishShown and EuropeanShown follow a column that has both marks, as in 1,234.5.
	EnglishShown
	EuropeanShown
	PointStated
	CommaStated
)

// HasComma reports whether the decimal mark is known to be a comma.
func (c Convention) HasComma() bool { return c == CommaShown || c == EuropeanShown || c == CommaStated }

// HasPoint reports whether the decimal mark is known to be a point.
func (c Convention) HasPoint() bool { return c == PointShown || c == EnglishShown || c == PointStated }

// takesComma reports whether a value such as 0,25 is a number.
func (c Convention) takesComma() bool { return c != PointLikely && !c.HasPoint() }

// Shows returns the convention that a column is evidence of, if that is more than c.
func (f Forms) Shows(c Convention) Convention {
	if f&number == 0 {
		return c
	}
	switch f & (anyNotation | ambiguousMark) {
	case Plain | English:
		return max(c, PointShown)
	case English:
		return max(c, EnglishShown)
	case European:
		if f&noPoint == 0 {
			return max(c, EuropeanShown)
		} else if c != PointLikely {
			return max(c, CommaShown)
		}
	}
	return c
}

// showsDecimalComma reports whether the column is of numbers, of which one surely has a decimal comma.
func (f Forms) showsDecimalComma() bool {
	return f&number != 0 && f&(anyNotation|ambiguousMark) == European
}

func (f Forms) numberNotation(c Convention) Forms {
	switch {
	case c == CommaStated, c == EuropeanShown && f&European != 0:
		return f & European
	case (c == CommaShown || c == Unsettled) && f&(Plain|European|noPoint) == Plain|European:
		return 0 // 1.234, and nothing shows whether its writer marks thousands
	case f&Plain != 0:
		return Plain
	case c.HasPoint():
		return f & English
	case c == CommaShown && f&European != 0, c.takesComma() && f.showsDecimalComma():
		return European
	case f&ambiguousMark != 0:
		return 0
	}
	return f & English
}

func (f Forms) dateNotation() Forms {
	switch notations := f & anyNotation; {
	case f&yearFirst != 0:
		return 0
	case f&(evident|anyPunctuation) == 0: // 31.01.2024 does not tell the order of 01/02/2024
		return 0
	case notations&Plain != 0:
		return Plain
	case notations == English|European:
		return 0
	default:
		return notations
	}
}

// LacksOrder reports whether the values are dates that do not show their order.
func (f Forms) LacksOrder() bool {
	return f&anyMoment != 0 && f&anyNotation != 0 && f.notation(PointLikely) == 0
}

// Punctuation is equal for dates that are written with the same marks.
func (f Forms) Punctuation() Forms { return f & anyPunctuation }

// DatePattern spells for to_date how a column's dates are read in a notation.
// It is empty if they show their order by their spelling, and ok is false if no one pattern reads them.
func (f Forms) DatePattern(notation Forms) (pattern string, ok bool) {
	if f&date == 0 || f == Any || f&(longYear|shortYear) == longYear|shortYear || notation == Templated {
		return "", true
	}
	fields := map[Forms][2]string{English: {"MM", "DD"}, European: {"DD", "MM"}}[notation]
	mark := map[Forms]string{slashed: "/", dotted: ".", dashed: "-"}[f.Punctuation()]
	year := map[Forms]string{longYear: "YYYY", shortYear: "YY"}[f&(longYear|shortYear)]
	return fields[0] + mark + fields[1] + mark + year, fields[0] != "" && mark != "" && year != ""
}
