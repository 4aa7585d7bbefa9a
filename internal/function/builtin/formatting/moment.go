package formatting

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

var momentKeywords = strings.Fields(`FM TM TH SP A.D. A.M. B.C. P.M. AD AM BC PM CC Day DDD DD Dy D FF1 FF2 FF3 FF4 FF5 FF6 FX
	HH24 HH12 HH IDDD ID IW IYYY IYY IY I J MI MM Month Mon MS OF Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

// parseMomentTemplate attaches prefixes and suffixes to their keywords.
func parseMomentTemplate(template string) (nodes []node, _ error) {
	var prefixes node
	for _, n := range scan(template, momentKeywords) {
		afterKeyword := len(nodes) > 0 && nodes[len(nodes)-1].key != ""
		switch {
		case n.key == "FM":
			prefixes.fill = true
		case n.key == "TM":
			prefixes.translate = true
		case n.key == "TH" && afterKeyword:
			nodes[len(nodes)-1].ordinal = n.text
		case n.key == "SP" && afterKeyword:
		case n.key == "TH" || n.key == "SP":
			nodes = append(nodes, node{text: n.text[:1]}, node{text: n.text[1:]})
		default:
			n.fill, n.translate = prefixes.fill, prefixes.translate
			nodes, prefixes = append(nodes, n), node{}
		}
	}
	return nodes, nil
}

// moment is the fields of a timestamp or an interval.
type moment struct {
	isInterval       bool
	days, micros     int64
	year, month, day int64
	yearDay          int64
	abbreviation     string
	offset           int
}

// setDate fills in the fields that follow from a timestamp's days.
func (m *moment) setDate() {
	year, month, day := datetime.Civil(m.days)
	m.year, m.month, m.day, m.yearDay = int64(year), int64(month), int64(day), m.days-datetime.Date(year, 1, 0)
}

// momentTemplate is a template of to_char, which remembers what its first nodes gave for some recent days.
type momentTemplate struct {
	nodes []node
	// daily counts the first nodes that depend on the date alone. clockOnly says that none after them needs it.
	daily     int
	clockOnly bool
	// days is nil until enough rows have been counted to repay it. A day's place is its number modulo their count.
	days []dayText
	rows int
}

type dayText struct {
	day  int64
	text []byte
}

const rememberedDays = 1 << 11

var clockKeywords = strings.Fields("A.M. P.M. AM PM FF1 FF2 FF3 FF4 FF5 FF6 HH24 HH12 HH MI MS SSSSS SSSS SS US OF TZH TZM TZ")

func newMomentTemplate(source string) (*momentTemplate, error) {
	nodes, err := parseMomentTemplate(source)
	isClock := func(n node) bool { return slices.Contains(clockKeywords, n.key) }
	t := &momentTemplate{nodes: nodes, daily: slices.IndexFunc(nodes, isClock)}
	if t.daily < 0 {
		t.daily = len(nodes)
	}
	t.clockOnly = !slices.ContainsFunc(nodes[t.daily:], func(n node) bool { return n.key != "" && !isClock(n) })
	return t, err
}

func formatMoment(c *lift.Call, at int64, source string) (string, error) {
	if source == "" || !datetime.IsFinite(at) {
		return "", lift.ErrNull
	}
	t, _ := cached(c, source, newMomentTemplate)
	var m moment
	if c.Args[0].ID == types.TimestamptzID {
		m.abbreviation, m.offset = datetime.ZoneAt(c.Zone(), at)
	}
	m.days, m.micros = datetime.Split(at + int64(m.offset)*datetime.MicrosPerSecond)
	if t.rows++; t.rows == rememberedDays && t.daily > 0 {
		t.days = make([]dayText, rememberedDays)
	}
	if t.days == nil {
		m.setDate()
		return c.Keep(m.appendNodes(c.Buffer, t.nodes)), nil
	}
	known := &t.days[m.days&(rememberedDays-1)]
	if known.text == nil || known.day != m.days {
		m.setDate()
		known.day, known.text = m.days, m.appendNodes(known.text[:0], t.nodes[:t.daily])
	} else if !t.clockOnly {
		m.setDate()
	}
	return c.Keep(m.appendNodes(append(c.Buffer, known.text...), t.nodes[t.daily:])), nil
}

func formatInterval(c *lift.Call, v datetime.Interval, source string) (string, error) {
	if source == "" {
		return "", lift.ErrNull
	}
	nodes, _ := cached(c, source, parseMomentTemplate)
	if slices.ContainsFunc(nodes, func(n node) bool { return slices.Contains(calendarKeywords, n.key) }) {
		return "", sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
			WithHint("Intervals are not tied to specific calendar dates.")
	}
	months := int64(v.Months)
	m := moment{isInterval: true, micros: v.Micros, year: months / 12, month: months % 12, day: int64(v.Days)}
	m.yearDay, m.days = months*datetime.DaysPerMonth+m.day, datetime.Date(int(m.year), int(m.month), int(m.day))
	if m.month < -9 { // Date rounds toward zero, and for these months alone that is up
		m.days--
	}
	return c.Keep(m.appendNodes(c.Buffer, nodes)), nil
}

func (m *moment) appendNodes(dst []byte, nodes []node) []byte {
	for i := range nodes {
		switch n := &nodes[i]; {
		case n.key != "":
			dst = m.appendField(dst, n)
		case len(n.text) == 1:
			dst = append(dst, n.text[0])
		default:
			dst = append(dst, n.text...)
		}
	}
	return dst
}

var calendarKeywords = strings.Fields("A.D. B.C. AD BC DAY DY D ID MONTH MON OF TZ TZH TZM")

// signWithinWidth has the keywords whose minus sign takes the place of a digit.
var signWithinWidth = strings.Fields("DD DDD MS US WW IW IDDD IY IYY IYYY")

func (m *moment) appendField(dst []byte, n *node) []byte {
	value, width := m.number(n.key)
	if width == 0 {
		word, padded := m.word(n)
		if dst = append(dst, word...); !n.fill && !n.translate {
			dst = append(dst, "         "[:max(padded-len(word), 0)]...)
		}
		return dst
	}
	if n.fill && n.key != "MS" && n.key != "US" && n.key[0] != 'F' && n.key != "TZM" {
		width = 1
	}
	if n.key == "Y,YYY" {
		return withOrdinal(fmt.Appendf(dst, "%d,%03d", value/1000, value%1000), len(dst), n)
	}
	// An ISO year has a place for a sign if the calendar's year is negative, whatever its own sign.
	if m.isInterval && m.year < 0 && !n.fill && strings.HasPrefix(n.key, "IY") {
		width++
	}
	if value < 0 {
		dst, value = append(dst, '-'), -value
		width -= vector.Bit(slices.Contains(signWithinWidth, n.key))
	}
	return withOrdinal(datetime.AppendPadded(dst, value, width), len(dst), n)
}

// withOrdinal adds any suffix that a node asks for to the number that starts at start.
func withOrdinal(dst []byte, start int, n *node) []byte {
	if n.ordinal != "" {
		dst = append(dst, inCaseOf(n.ordinal, ordinalSuffix(dst[start:]))...)
	}
	return dst
}

// lastDigits numbers a year from its era's start, and keeps as many digits as the keyword has letters.
func (m *moment) lastDigits(year int64, key string) (value int64, width int) {
	if year <= 0 && !m.isInterval {
		year = 1 - year
	}
	if len(key) < 4 {
		year %= int64(math.Pow10(len(key)))
	}
	return year, min(len(key), 4)
}

// number returns no width for a keyword that is not a number.
func (m *moment) number(key string) (value int64, width int) {
	hour, minute, second, fraction := datetime.Clock(m.micros)
	switch key {
	case "HH", "HH12":
		return cmp.Or(hour%12, 12), 2
	case "HH24":
		return hour, 2
	case "MI":
		return minute, 2
	case "SS":
		return second, 2
	case "MS":
		return fraction / 1000, 3
	case "US":
		return fraction, 6
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = int(key[2] - '0')
		return fraction / int64(math.Pow10(6-width)), width
	case "SSSS", "SSSSS":
		return m.micros / datetime.MicrosPerSecond, 1
	case "TZM":
		return int64(max(m.offset, -m.offset) / 60 % 60), 2
	}
	return m.dateNumber(key)
}

func (m *moment) dateNumber(key string) (value int64, width int) {
	switch key {
	case "Y,YYY", "YYYY", "YYY", "YY", "Y":
		return m.lastDigits(m.year, key)
	case "MM":
		return m.month, 2
	case "DD":
		return m.day, 2
	case "DDD":
		return m.yearDay, 3
	case "D":
		return int64(datetime.Weekday(m.days)) + 1, 1
	case "ID":
		return int64(datetime.ISOWeekday(m.days)), 1
	case "W":
		return (m.day-1)/7 + 1, 1
	case "WW":
		return (m.yearDay-1)/7 + 1, 2
	case "Q":
		return (m.month-1)/3 + 1, vector.Bit(m.month != 0)
	case "J":
		return m.days + datetime.JulianEpoch, 1
	case "CC":
		if m.isInterval {
			return m.year / 100, 2
		}
		century, _ := datetime.DateField(m.days, datetime.Century)
		return century, 2
	}
	switch year, week := m.isoWeek(); key {
	case "IYYY", "IYY", "IY", "I":
		return m.lastDigits(int64(year), key)
	case "IW":
		return int64(week), 2
	case "IDDD":
		return m.days - datetime.ISOWeekStart(year, 1) + 1, 3
	}
	return 0, 0
}

// isoWeek reads an interval as a date whose months and days may run over. PostgreSQL then looks for the week no
// further than the years on either side, and counts on from there.
func (m *moment) isoWeek() (year, week int) {
	if !m.isInterval {
		return datetime.ISOWeek(m.days)
	}
	if year = int(m.year); m.days < datetime.ISOWeekStart(year, 1) {
		year--
	} else if m.days >= datetime.ISOWeekStart(year+1, 1) {
		year++
	}
	return year, int(m.days-datetime.ISOWeekStart(year, 1))/7 + 1
}

// word returns a keyword's text, and the width that it is padded to.
func (m *moment) word(n *node) (text string, padded int) {
	afternoon, beforeChrist := vector.Bit(m.micros%datetime.MicrosPerDay >= datetime.MicrosPerDay/2), vector.Bit(m.year <= 0)
	switch n.key {
	case "AM", "PM":
		text = [...]string{"AM", "PM"}[afternoon]
	case "A.M.", "P.M.":
		text = [...]string{"A.M.", "P.M."}[afternoon]
	case "AD", "BC":
		text = [...]string{"AD", "BC"}[beforeChrist]
	case "A.D.", "B.C.":
		text = [...]string{"A.D.", "B.C."}[beforeChrist]
	case "MONTH":
		text, padded = datetime.MonthName(int(m.month)), 9
	case "MON":
		text = datetime.MonthName(int(m.month))[:3]
	case "DAY":
		text, padded = datetime.WeekdayName(datetime.Weekday(m.days)), 9
	case "DY":
		text = datetime.WeekdayName(datetime.Weekday(m.days))[:3]
	case "RM":
		if m.month != 0 || m.year != 0 {
			text, padded = roman(datetime.FloorMod(m.month-int64(vector.Bit(m.month > 0 || m.month == 0 && m.year > 0)), 12)+1), 4
		}
	case "TZ":
		text = m.abbreviation
	case "TZH":
		text = string(datetime.AppendOffset(nil, m.offset, false)[:3])
	case "OF":
		if text = string(datetime.AppendOffset(nil, m.offset-m.offset%60, false)); n.fill && text[1] == '0' {
			text = text[:1] + text[2:]
		}
	}
	return inCaseOf(n.text, text), padded
}
