package datetime

import (
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

// Parser reads the many forms of dates and times that PostgreSQL takes.
type Parser struct {
	Zone  *time.Location
	Order DateOrder
	// Clock gives the meaning of "now" and "today". If it is nil, that is the present.
	Clock func() time.Time
}

func (p Parser) now() int64 {
	if p.Clock == nil {
		return FromTime(time.Now())
	}
	return FromTime(p.Clock())
}

// Date reads a date.
func (p Parser) Date(s string) (int64, error) {
	if days, ok := plainDate(s); ok && len(s) == len(time.DateOnly) {
		return days, nil
	}
	d, err := p.decode(s, "date", false)
	if err == nil && IsFinite(d.days) && !ValidDate(d.days) {
		err = sqlerr.New(sqlerr.DatetimeFieldOverflow, `date out of range: "%s"`, s)
	}
	return d.days, err
}

// Time reads a time of day.
func (p Parser) Time(s string) (int64, error) {
	d, err := p.decode(s, "time", true)
	return d.micros, err
}

// Timestamp reads a timestamp, and ignores any zone in it.
func (p Parser) Timestamp(s string) (int64, error) {
	if local, ok := plainTimestamp(s); ok {
		return local, nil
	}
	d, err := p.decode(s, "timestamp", false)
	if err != nil {
		return 0, err
	}
	return d.instant(time.UTC, s)
}

// Timestamptz reads an instant.
func (p Parser) Timestamptz(s string) (int64, error) {
	if local, ok := plainTimestamp(s); ok {
		return FromLocal(local, p.Zone)
	}
	d, err := p.decode(s, "timestamp with time zone", false)
	if err != nil {
		return 0, err
	}
	return d.instant(d.zone, s)
}

func (d *decoder) instant(zone *time.Location, text string) (int64, error) {
	instant, err := At(d.days, d.micros, zone)
	if err != nil {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
	}
	return instant, nil
}

func (p Parser) decode(s, typeName string, timeOnly bool) (*decoder, error) {
	d := &decoder{Parser: p, zone: p.Zone, timeOnly: timeOnly}
	f := d.run(s)
	if f == unknownZone {
		return d, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, d.zoneName)
	}
	return d, f.report(typeName, s)
}

// twoDigits reads s[i:i+2], and is negative if those are not digits.
func twoDigits(s string, i int) int {
	if !isDigit(s[i]) || !isDigit(s[i+1]) {
		return -10000
	}
	return int(s[i]-'0')*10 + int(s[i+1]-'0')
}

// plainDate is the fast way for text that begins with YYYY-MM-DD.
func plainDate(s string) (int64, bool) {
	if len(s) < len(time.DateOnly) || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	year, month, day := twoDigits(s, 0)*100+twoDigits(s, 2), twoDigits(s, 5), twoDigits(s, 8)
	return Date(year, month, day), year > 0 && ValidCivil(year, month, day)
}

// plainTimestamp is the fast way for YYYY-MM-DD, with or without HH:MM:SS.
func plainTimestamp(s string) (int64, bool) {
	days, ok := plainDate(s)
	if !ok || len(s) != len(time.DateTime) {
		return Midnight(days), ok && len(s) == len(time.DateOnly)
	}
	hour, minute, second := twoDigits(s, 11), twoDigits(s, 14), twoDigits(s, 17)
	ok = (s[10] == ' ' || s[10] == 'T') && s[13] == ':' && s[16] == ':' && uint(hour) < 24 && uint(minute) < 60 && uint(second) < 60
	return Midnight(days) + int64(hour*3600+minute*60+second)*MicrosPerSecond, ok
}
