package datetime

import (
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that zones work on a machine that has none

	"github.com/pail/pail/internal/sqlerr"
)

// maxZoneSeconds bounds the offset of a zone that is given as a number.
const maxZoneSeconds = 168 * 3600

// LoadZone reads a value of the TimeZone setting. The result's String is what SHOW prints.
func LoadZone(name string) (*time.Location, error) {
	if seconds, ok := settingOffset(name); ok && math.Abs(seconds) < maxZoneSeconds {
		return FixedZone(int(seconds)), nil
	}
	if zone, ok := findZone(name); ok {
		return zone, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
}

// settingOffset reads a number of hours east of Greenwich, or INTERVAL '...'.
func settingOffset(s string) (seconds float64, ok bool) {
	if rest, found := strings.CutPrefix(strings.ToLower(s), "interval"); found {
		v, err := ParseInterval(strings.Trim(rest, " '"), -1, PostgresIntervals)
		return float64(v.Micros / MicrosPerSecond), err == nil && v.Months == 0 && v.Days == 0
	}
	hours, err := strconv.ParseFloat(s, 64)
	return hours * 3600, err == nil
}

// LookupZone reads the zone of AT TIME ZONE, where an abbreviation comes before a zone of the same name.
func LookupZone(name string) (NamedZone, error) {
	if a, ok := abbreviations[strings.ToLower(name)]; ok {
		return a.zone(), nil
	}
	if zone, ok := findZone(name); ok {
		return NamedZone{Location: zone}, nil
	}
	return NamedZone{}, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// FixedZone returns the zone that is some seconds east of Greenwich.
func FixedZone(seconds int) *time.Location {
	offset := string(AppendOffset(nil, seconds, false))
	opposite := "-"
	if seconds < 0 {
		opposite = "+"
	}
	return buildZone("<"+offset+">"+opposite+offset[1:], offset, seconds, "")
}

var namedZones sync.Map // lower-case name to *time.Location; as small as the zone database

func findZone(name string) (*time.Location, bool) {
	key := strings.ToLower(name)
	if cached, ok := namedZones.Load(key); ok {
		zone, _ := cached.(*time.Location)
		return zone, true
	}
	if key != "" && key != "local" && !strings.Contains(key, ".") {
		if zone, err := time.LoadLocation(zoneWord.ReplaceAllStringFunc(key, spellZoneWord)); err == nil {
			namedZones.Store(key, zone)
			return zone, true
		}
	}
	return posixZone(strings.ToUpper(name))
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

// spellZoneWord capitalizes a word as the zone database does.
func spellZoneWord(word string) string {
	const irregular = "US GMT UTC UCT ACT NSW LHI IN GB NZ CHAT SU PRC ROC ROK CET EET MET WET HST EST EDT CST CDT MST MDT " +
		"PST PDT au of es McMurdo DumontDUrville ComodRivadavia BajaNorte BajaSur DeNoronha EasterIsland"
	for spelling := range strings.FieldsSeq(irregular) {
		if strings.EqualFold(spelling, word) {
			return spelling
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

const (
	posixName   = `(<[^>]*>|[^-+,0-9<]*)`
	posixOffset = `([-+]?\d{1,3}(?::[0-5]?\d){0,2})`
	posixRule   = `,(?:J?\d+|M\d+\.\d\.\d)(?:/[-+]?[\d:]+)?`
)

var posixForm = regexp.MustCompile(`^` + posixName + posixOffset + `(?:` + posixName + posixOffset + `?(` + posixRule + posixRule + `)?)$`)

// posixZone reads forms such as UTC+3 and CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count westward.
func posixZone(name string) (*time.Location, bool) {
	m := posixForm.FindStringSubmatch(name)
	if m == nil {
		return nil, false
	}
	standard, summer := strings.Trim(m[1], "<>"), strings.Trim(m[3], "<>")
	west := 0
	for i, part := range strings.Split(strings.TrimLeft(m[2], "+-"), ":") {
		n, _ := strconv.Atoi(part)
		west += n * [...]int{3600, 60, 1}[i]
	}
	if west >= maxZoneSeconds || summer == "" && m[4]+m[5] != "" {
		return nil, false
	}
	if m[2][0] == '-' {
		west = -west
	}
	rules := ""
	if summer != "" {
		rules = "<" + standard + ">" + m[2] + "<" + summer + ">" + m[4] + m[5]
	}
	return buildZone(name, standard, -west, rules), true
}

// buildZone goes through the format of zone files, the only way to give package time a rule.
func buildZone(name, abbreviation string, offset int, rules string) *time.Location {
	data := make([]byte, 36, 64)
	copy(data, "TZif")
	for _, n := range [...]int{1, len(abbreviation) + 1, offset} { // local time types, bytes of names, the one type
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	data = append(data, "\x00\x00"+abbreviation+"\x00\n"+rules+"\n"...)
	zone, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return time.FixedZone(name, offset)
	}
	return zone
}

// ZoneAt returns a zone's abbreviation and seconds east of Greenwich at an instant.
func ZoneAt(zone *time.Location, instant int64) (abbreviation string, offset int) {
	if zone == time.UTC {
		return "UTC", 0
	}
	return ToTime(instant).In(zone).Zone()
}

// ToLocal returns what clocks in a zone show at an instant.
func ToLocal(instant int64, zone *time.Location) int64 {
	if zone == time.UTC || !IsFinite(instant) {
		return instant
	}
	_, offset := ZoneAt(zone, instant)
	return instant + int64(offset)*MicrosPerSecond
}

// ToTimestamp is ToLocal for a result that is to be a timestamp, and so must be in range.
func ToTimestamp(instant int64, zone *time.Location) (int64, error) {
	if !IsFinite(instant) {
		return instant, nil
	}
	return checked(ToLocal(instant, zone))
}

// FromLocal is the inverse of ToLocal. A time that was skipped takes the offset
// from before the change, and one that came twice the offset from after it.
func FromLocal(local int64, zone *time.Location) (int64, error) {
	if !IsFinite(local) {
		return local, nil
	}
	_, offset := ZoneAt(zone, local-MicrosPerDay)
	if _, after := ZoneAt(zone, local+MicrosPerDay); after != offset {
		if _, then := ZoneAt(zone, local-int64(after)*MicrosPerSecond); then == after {
			offset = after
		}
	}
	return checked(local - int64(offset)*MicrosPerSecond)
}

// isFixed reports whether a zone has only ever had one offset.
func isFixed(zone *time.Location) bool {
	since, until := time.Unix(0, 0).In(zone).ZoneBounds()
	return since.IsZero() && until.IsZero()
}
