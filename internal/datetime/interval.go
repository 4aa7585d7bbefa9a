// Package datetime is PostgreSQL's calendar: dates, times, timestamps, intervals and zones.
package datetime

// Interval keeps its three parts apart, as months and days vary in length.
type Interval struct {
	Micros int64
	Days   int32
	Months int32
}
