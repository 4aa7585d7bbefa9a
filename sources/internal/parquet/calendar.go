package parquet

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// firstGregorianDay is 1582-10-15.
	firstGregorianDay = -141_427
	// firstZonedInstant is 1900-01-01 UTC. Before it, Java's old time zones know only their standard offset.
	firstZonedInstant = -25_567 * microsPerDay
)

// julianCalendar is the hybrid calendar of Spark 2, and of later versions' legacy mode.
type julianCalendar struct {
	zone *time.Location
	// zoned is false if the file does not say in which zone it was written.
	zoned bool
	// standard is the zone's present offset outside summer time, in microseconds.
	standard int64
}

// calendars has nil for the values that need no rebasing.
type calendars struct{ dateTime, int96 *julianCalendar }

func calendarsOf(keys metadata.KeyValueMetadata) calendars {
	version := keys.FindValue("org.apache.spark.version")
	var major, minor int
	if version == nil {
		major = 4
	} else if _, err := fmt.Sscanf(*version, "%d.%d", &major, &minor); err != nil {
		return calendars{}
	}
	var c calendars
	if major < 3 || keys.FindValue("org.apache.spark.legacyDateTime") != nil {
		c.dateTime = newJulianCalendar(keys)
	}
	if major < 3 || major == 3 && minor == 0 || keys.FindValue("org.apache.spark.legacyINT96") != nil {
		c.int96 = newJulianCalendar(keys)
	}
	return c
}

func newJulianCalendar(keys metadata.KeyValueMetadata) *julianCalendar {
	zone, zoned := time.UTC, false
	if name := keys.FindValue("org.apache.spark.timeZone"); name != nil {
		if named, err := time.LoadLocation(*name); err == nil {
			zone, zoned = named, true
		}
	}
	_, january := time.Date(2024, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(2024, time.July, 1, 0, 0, 0, 0, zone).Zone()
	return &julianCalendar{zone: zone, zoned: zoned, standard: int64(min(january, july)) * 1e6}
}

// firstUnchanged is the least value of type t that rebasing leaves alone.
func firstUnchanged(t types.Type) int64 {
	if t == types.Date {
		return firstGregorianDay
	}
	return firstZonedInstant
}

// rebase gives old values the same year, month, day and time in the Gregorian calendar.
func (c *julianCalendar) rebase(values []int64, rows vector.Selection, t types.Type) {
	limit := firstUnchanged(t)
	for _, i := range rows {
		switch v := values[i]; {
		case v >= limit:
		case t == types.Date:
			values[i] = rebaseDay(v)
		case datetime.IsFinite(v):
			local := v + c.standard
			day, micros := rebaseDay(datetime.FloorDiv(local, microsPerDay)), datetime.FloorMod(local, microsPerDay)
			values[i] = time.Date(1970, time.January, 1+int(day), 0, 0, int(micros/1e6), 0, c.zone).UnixMicro() + micros%1e6
		}
	}
}

// rebaseDay counts in years that begin on the first of March, so that leap days
// come last. One that the Gregorian calendar lacks becomes the first of March.
func rebaseDay(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	const julianMarchOfYear0, daysInFourYears = -719_470, 1461
	elapsed := day - julianMarchOfYear0
	year := datetime.FloorDiv(4*elapsed+3, daysInFourYears)
	return datetime.Date(int(year), 3, 1) + elapsed - datetime.FloorDiv(daysInFourYears*year, 4)
}
