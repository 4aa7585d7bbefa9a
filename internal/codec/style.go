package codec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
)

// Style holds the settings that shape values as text.
type Style struct {
	Zone             *time.Location
	ExtraFloatDigits int
	DateStyle        datetime.DateStyle
	IntervalStyle    datetime.IntervalStyle
	// EscapeBytea is bytea_output = escape.
	EscapeBytea bool
	// Clock gives the start of the transaction, which is also the meaning of the input 'now'. If it is nil, that is the present.
	Clock func() time.Time
	// Objects gives the reg* types their text. If it is nil, only types have names.
	Objects Objects
}

// DefaultStyle returns a new copy of a fresh connection's style.
func DefaultStyle() *Style { return &Style{Zone: time.UTC, ExtraFloatDigits: 1} }

// Now asks the Clock.
func (s *Style) Now() time.Time {
	if s.Clock == nil {
		return time.Now()
	}
	return s.Clock()
}

func (s *Style) parser() datetime.Parser {
	return datetime.Parser{Zone: s.Zone, Order: s.DateStyle.Order, Clock: s.Clock}
}

func invalidSetting(name, value string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value)
}

// SetDateStyle applies a value of DateStyle, which may give only the format or
// only the order. It returns the setting as SHOW prints it.
func (s *Style) SetDateStyle(value string) (string, error) {
	formats, orders := []string{"ISO", "SQL", "Postgres", "German"}, []string{"MDY", "DMY", "YMD"}
	aliases := map[string]string{"us": "mdy", "noneuro": "mdy", "noneuropean": "mdy", "euro": "dmy", "european": "dmy"}
	format, order, reset := -1, -1, false
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		word = strings.TrimSpace(word)
		matches := func(name string) bool { return strings.EqualFold(name, cmp.Or(aliases[word], word)) }
		switch f, o := slices.IndexFunc(formats, matches), slices.IndexFunc(orders, matches); {
		case f >= 0 && (format < 0 || format == f):
			format = f
		case o >= 0 && (order < 0 || order == o):
			order = o
		case word == "default":
			reset = true
		default:
			return "", invalidSetting("DateStyle", value)
		}
	}
	if reset {
		s.DateStyle = datetime.DateStyle{}
	}
	if format >= 0 {
		s.DateStyle.Format = datetime.DateFormat(format)
	}
	if order >= 0 {
		s.DateStyle.Order = datetime.DateOrder(order)
	} else if format == int(datetime.GermanDates) {
		s.DateStyle.Order = datetime.DMY
	}
	return formats[s.DateStyle.Format] + ", " + orders[s.DateStyle.Order], nil
}

// SetIntervalStyle applies a value of IntervalStyle, and returns it as SHOW prints it.
func (s *Style) SetIntervalStyle(value string) (string, error) {
	name := strings.ToLower(value)
	i := slices.Index([]string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}, name)
	if i < 0 {
		return "", invalidSetting("IntervalStyle", value)
	}
	s.IntervalStyle = datetime.IntervalStyle(i)
	return name, nil
}
