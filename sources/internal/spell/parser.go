package spell

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Reading says how to read one column.
type Reading struct {
	Type       types.Type
	Notation   Forms
	Convention Convention
	// OneCurrency lets an amount have its currency, since no other in the column has a different one.
	OneCurrency bool
	// DateFormat is a pattern of to_date, or empty.
	DateFormat string
}

// Parser reads one column's texts. Times without a zone are UTC, so that a table is the same for every client.
type Parser struct {
	Reading
	template *Template
	style    *codec.Style
	plain    []byte
}

// NewParser returns a parser for one goroutine at a time.
func NewParser(r Reading) *Parser {
	return &Parser{Reading: r, template: NewTemplate(r.DateFormat), style: codec.DefaultStyle()}
}

// IsPlain reports whether a text that Scaled, Date or Timestamp can read means just that.
func (r Reading) IsPlain() bool {
	if r.Type.Category() == types.DatetimeCategory {
		return r.DateFormat == ""
	}
	return r.Notation != European
}

// Parse reads a text. The result's string may be part of it.
func (p *Parser) Parse(s string) (types.Value, error) {
	switch p.Type.ID {
	case types.Int2ID, types.Int4ID, types.Int8ID, types.NumericID, types.Float4ID, types.Float8ID:
		return p.number(Trim(s))
	case types.DateID, types.TimestampID, types.TimestamptzID:
		return p.moment(Trim(s))
	default:
	}
	return codec.ParseText(p.Type, s, p.style)
}

func (p *Parser) number(s string) (types.Value, error) {
	v, err := codec.ParseText(p.Type, p.plainNumber(s), p.style)
	if sqlerr.Is(err, sqlerr.InvalidTextRepresentation) && groupedNumber(splitAmount(s).digits) != 0 {
		return v, sqlerr.From(err).WithHint("Say which mark is the decimal one, with the option decimal_separator.")
	}
	return v, err
}

// plainNumber rewrites an amount for PostgreSQL's input functions. It leaves any other text for them to judge.
func (p *Parser) plainNumber(s string) string {
	if p.Notation == Plain && Number(s) != 0 {
		return s
	}
	a, notation := splitAmount(s), p.Notation
	forms := a.forms()
	// A declared column with a stray word has no notation of its own.
	if notation == Plain && forms.showsDecimalComma() && p.Convention.takesComma() {
		notation = European
	}
	if forms&notation == 0 || a.currency >= 0 && !p.OneCurrency {
		return s
	}
	if p.plain = p.plain[:0]; a.negative() {
		p.plain = append(p.plain, '-')
	}
	p.plain = appendPlain(p.plain, a.digits, notation)
	return vector.Borrow(p.plain)
}

func (p *Parser) moment(s string) (types.Value, error) {
	if p.template.resembles(s) {
		if micros, err := p.template.parse(s); err == nil {
			return p.fit(micros)
		} else if Classify(s)&orderly != orderly { // 2024-01-31 is no failure of DD-MM-YYYY
			return types.Value{}, err
		}
	}
	notation := p.Notation
	if notation != English && notation != European {
		forms := localMoment(s)
		if notation = forms & anyNotation; forms.LacksOrder() {
			return types.Value{}, sqlerr.New(sqlerr.InvalidDatetimeFormat, "the parts of the date %q could be either way round", s).
				WithHint("Give the option date_format, such as 'DD/MM/YYYY'.")
		}
	}
	if month, day, year, clock, kinds := numericMoment(s); kinds != 0 {
		if notation == European {
			month, day = day, month
		}
		if datetime.ValidCivil(year, month, day) {
			return p.fit(datetime.Midnight(datetime.Date(year, month, day)) + clock)
		}
	}
	if p.style.DateStyle.Order = datetime.MDY; notation == European {
		p.style.DateStyle.Order = datetime.DMY
	}
	return codec.ParseText(p.Type, s, p.style)
}

func (p *Parser) fit(micros int64) (types.Value, error) {
	if p.Type == types.Date {
		micros, _ = datetime.Split(micros)
	}
	return codec.Fit(p.Type, types.Value{Int: micros}, false)
}
