package julian

import (
	"cmp"
	_ "embed"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pail/pail/internal/datetime"
)

// zoneTable has a line for each zone: its names, its standard offset, and then each shift with the time until which it
// holds, all in seconds. zones.py prints it. The system's zone data would not do: before 1900 it differs from Java's,
// and from one system to the next.
//
//go:embed zones.txt
var zoneTable string

// zone says how Java's two models of a time zone differ. The old one uses the standard offset for all times before
// 1900, while the new one knows of local mean time.
type zone struct {
	standard int64
	periods  []period
}

// period is a stretch of time, until some instant of Unix time, in which the two models differ by a shift. Both are in microseconds.
type period struct{ shift, until int64 }

func (z *zone) shiftAt(instant int64) int64 {
	for _, p := range z.periods {
		if instant < p.until {
			return p.shift
		}
	}
	return 0
}

var namedZones = sync.OnceValue(func() map[string]*zone {
	zones := map[string]*zone{}
	for line := range strings.Lines(zoneTable) {
		words := strings.Fields(line)
		z := &zone{standard: micros(words[1])}
		for rest := words[2:]; len(rest) > 0; rest = rest[2:] {
			z.periods = append(z.periods, period{micros(rest[0]), micros(rest[1])})
		}
		for name := range strings.SplitSeq(words[0], ",") {
			zones[name] = z
		}
	}
	return zones
})

// micros is 0 for an empty text.
func micros(seconds string) int64 {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return n * datetime.MicrosPerSecond
}

// shortNames are those of Java's ZoneId.SHORT_IDS.
var shortNames = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

// offsetName matches Java's fixed offsets. Unlike in POSIX, GMT+8 is east of Greenwich.
var offsetName = regexp.MustCompile(`^(?:Z|(?:GMT|UTC|UT)?(?:([+-])(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?)?)$`)

// findZone returns nil for an unknown name, and UTC for none.
func findZone(name string) *zone {
	name = cmp.Or(shortNames[name], name)
	m := offsetName.FindStringSubmatch(name)
	if m == nil {
		return namedZones()[name]
	}
	z := &zone{standard: micros(m[2])*3600 + micros(m[3])*60 + micros(m[4])}
	if m[1] == "-" {
		z.standard = -z.standard
	}
	return z
}

// Zone is a time zone as Java's writers know it.
type Zone struct {
	location *time.Location
	// standard is in seconds.
	standard int64
}

// LoadZone finds a zone by the name that Java gives it. No name is UTC.
func LoadZone(name string) (_ Zone, ok bool) {
	name = cmp.Or(shortNames[name], name)
	z := findZone(name)
	if z != nil && offsetName.MatchString(name) {
		seconds := z.standard / datetime.MicrosPerSecond
		return Zone{time.FixedZone(name, int(seconds)), seconds}, true
	}
	location, err := datetime.LoadZone(name)
	switch {
	case err != nil:
		return Zone{}, false
	case z == nil: // a zone that is younger than the table
		_, offset := time.Now().In(location).Zone()
		return Zone{location, int64(offset)}, strings.Contains(name, "/")
	}
	return Zone{location, z.standard / datetime.MicrosPerSecond}, true
}

// Offset holds from the second From, of Unix time, up to To.
type Offset struct{ Seconds, From, To int64 }

// OffsetAt returns the offset at a second of Unix time. Java's legacy classes know only the standard one before 1900.
func (z Zone) OffsetAt(second int64, legacy bool) Offset {
	if legacy && second < firstZonedSecond {
		return Offset{z.standard, math.MinInt64, firstZonedSecond}
	}
	moment := time.Unix(second, 0).In(z.location)
	_, seconds := moment.Zone()
	offset := Offset{int64(seconds), math.MinInt64, math.MaxInt64}
	start, end := moment.ZoneBounds()
	if !start.IsZero() {
		offset.From = start.Unix()
	}
	if !end.IsZero() {
		offset.To = end.Unix()
	}
	if legacy {
		offset.From = max(offset.From, firstZonedSecond)
	}
	return offset
}

// IsUTC reports whether the zone's offset is always 0.
func (z Zone) IsUTC() bool { return z.OffsetAt(0, false) == Offset{0, math.MinInt64, math.MaxInt64} }
