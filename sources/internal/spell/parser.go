package spell

import (
	"strings"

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
		s = p.plainNumber(Trim(s))
	case types.DateID, types.TimestampID, types.TimestamptzID:
		return p.moment(Trim(s))
	default:
	}
	return codec.ParseText(p.Type, s, p.style)
}

func (p *Parser) plainNumber(s string) string {
	notation := p.Notation
	if notation == Plain && Number(s) != 0 {
		return s
	}
	if unsigned, ok := strings.CutPrefix(s, printedMinus); ok {
		s = "-" + unsigned
	}
	forms := Classify(s)
	// A declared column with a stray word has no notation of its own.
	if notation == Plain && forms.showsDecimalComma() && p.Convention != PointLikely && p.Convention != PointStated {
		notation = European
	}
	if notation == Plain || forms&notation == 0 || forms&anyNumber == 0 {
		return s
	}
	p.plain = appendPlain(p.plain[:0], s, notation)
	return vector.Borrow(p.plain)
}

func (p *Parser) moment(s string) (types.Value, error) {
	if p.template.resembles(s) {
		micros, err := p.template.parse(s)
		if err != nil {
			return types.Value{}, err
		}
		return p.fit(micros)
	}
	notation := p.Notation
	if notation != English && notation != European {
		if notation = localMoment(s) & anyNotation; notation == English|European {
			return types.Value{}, sqlerr.New(sqlerr.InvalidDatetimeFormat, "the day and the month of %q could be either way round", s).
				WithHint("Give the option date_format, such as 'DD/MM/YYYY'.")
		}
	}
	if month, day, year, clock, kinds := numericMoment(s); kinds != 0 {
		if notation == European {
			month, day = day, month
		}
		if datetime.ValidCivil(year, month, day) {
			return p.fit(datetime.Date(year, month, day)*datetime.MicrosPerDay + clock)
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
