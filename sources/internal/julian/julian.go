// Package julian rebases the dates and instants of files in Java's legacy calendar, which is Julian before
// 15 October 1582. Spark 2 and Hive write it, and so does a later Spark in its legacy mode.
package julian

import (
	"fmt"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

const (
	// firstGregorianDay is 1582-10-15.
	firstGregorianDay = -141_427
	// firstZonedSecond is 1900-01-01 UTC, in Unix time. Before it, Java's old time zones know only their standard offset.
	firstZonedSecond = -25_567 * datetime.SecondsPerDay
)

// Calendar is the legacy calendar in a writer's time zone.
type Calendar struct {
	// zoneName is empty if the file does not say in which zone it was written. UTC is then assumed.
	zoneName string
	// zone is nil if the name is unknown.
	zone *zone
}

// Calendars has nil for the values that need no rebasing.
type Calendars struct{ Date, Instant, Int96 *Calendar }

// Of returns the calendars that a Parquet or Avro file's metadata states.
func Of(lookUp func(key string) (value string, present bool)) (c Calendars) {
	has := func(key string) bool { _, present := lookUp(key); return present }
	legacy := func() *Calendar {
		name, _ := lookUp("org.apache.spark.timeZone")
		return &Calendar{zoneName: name, zone: findZone(name)}
	}
	var major, minor int
	version, _ := lookUp("org.apache.spark.version")
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err == nil && major < 3 || has("org.apache.spark.legacyDateTime") {
		c.Date, c.Instant = legacy(), legacy()
	}
	if err == nil && (major < 3 || major == 3 && minor == 0) || has("org.apache.spark.legacyINT96") {
		c.Int96 = legacy()
	}
	for _, hiveKey := range []string{"writer.date.proleptic", "writer.proleptic"} { // in Parquet, and in Avro
		if proleptic, _ := lookUp(hiveKey); proleptic == "false" {
			c.Date = legacy()
		}
	}
	return c
}

// For returns the calendar of a type's values, unless they are stored as INT96. It may be nil.
func (c Calendars) For(t types.Type) *Calendar {
	switch t {
	case types.Date:
		return c.Date
	case types.Timestamptz:
		return c.Instant
	}
	return nil
}

// Zoned reports whether the file says in which zone it was written.
func (c *Calendar) Zoned() bool { return c.zoneName != "" }

// FirstUnchanged is the least value of a type that rebasing leaves alone.
func FirstUnchanged(t types.Type) int64 {
	if t == types.Date {
		return firstGregorianDay
	}
	return datetime.FromUnix(firstZonedSecond * datetime.MicrosPerSecond)
}

// Rebase gives an old date or instant the same year, month, day and time in the Gregorian calendar.
func (c *Calendar) Rebase(t types.Type, v int64) (int64, error) {
	switch {
	case v >= FirstUnchanged(t), !datetime.IsFinite(v):
		return v, nil
	case t == types.Date:
		return RebaseDay(v), nil
	case c.zone == nil:
		return 0, sqlerr.Unsupported("an instant before 1900 in the legacy calendar of time zone %q", c.zoneName)
	}
	day := datetime.DateOf(v + c.zone.standard)
	return v + (RebaseDay(day)-day)*datetime.MicrosPerDay + c.zone.shiftAt(datetime.ToUnix(v)), nil
}

// RebaseDay gives a day the same year, month and day in the Gregorian calendar. It counts in years that begin on
// the first of March, so that leap days come last. One that the Gregorian calendar lacks becomes the first of March.
func RebaseDay(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	const julianMarchOfYear0, daysInFourYears = -719_470, 1461
	elapsed := day - julianMarchOfYear0
	year := datetime.FloorDiv(4*elapsed+3, daysInFourYears)
	return datetime.Date(int(year), 3, 1) + elapsed - datetime.FloorDiv(daysInFourYears*year, 4)
}
