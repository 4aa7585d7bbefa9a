package datetime

import (
	"math"
	"time"
)

// A date counts days from 1970, as files do. A timestamp counts microseconds from 2000, as in PostgreSQL: counted
// from 1970, the last years of its range would not fit an int64. This file converts between the two, and to Unix time.
const (
	// PostgresEpoch is the date 2000-01-01.
	PostgresEpoch = 10957
	// UnixEpoch is the timestamp of 1970-01-01.
	UnixEpoch = -PostgresEpoch * MicrosPerDay
)

// Midnight returns the timestamp at which a finite date begins. Unlike Join, it does not check the range.
func Midnight(days int64) int64 { return days*MicrosPerDay + UnixEpoch }

// DateOf returns the date of a finite timestamp.
func DateOf(timestamp int64) int64 { return FloorDiv(timestamp, MicrosPerDay) + PostgresEpoch }

// FromTime returns the timestamp of a time.
func FromTime(t time.Time) int64 { return t.UnixMicro() + UnixEpoch }

// ToTime returns the time of a finite timestamp.
func ToTime(timestamp int64) time.Time {
	seconds := FloorDiv(timestamp, MicrosPerSecond) + PostgresEpoch*SecondsPerDay
	return time.Unix(seconds, FloorMod(timestamp, MicrosPerSecond)*int64(time.Microsecond))
}

// FromUnix returns the timestamp of some microseconds since 1970. As in DuckDB's files, the ends of int64 are the infinities.
func FromUnix(micros int64) int64 {
	const first = NegativeInfinity - UnixEpoch + 1
	switch {
	case micros == math.MaxInt64:
		return Infinity
	case micros < first:
		return NegativeInfinity
	}
	return micros + UnixEpoch
}

// FitsUnix reports whether a file can hold a timestamp. It cannot hold the finite ones from the year 294247 on.
func FitsUnix(timestamp int64) bool { return timestamp < Infinity+UnixEpoch || timestamp == Infinity }

// ToUnix undoes FromUnix. A timestamp that does not fit becomes the last that does.
func ToUnix(timestamp int64) int64 {
	switch {
	case timestamp == Infinity:
		return math.MaxInt64
	case timestamp == NegativeInfinity:
		return -math.MaxInt64
	}
	return min(timestamp, Infinity+UnixEpoch-1) - UnixEpoch
}

// ToDate32 returns the integer for a date in a file. As in DuckDB's files, the ends of int32 are the infinities.
func ToDate32(days int64) int64 { return max(-math.MaxInt32, min(days, math.MaxInt32)) }

// FromDate32 undoes ToDate32.
func FromDate32(n int64) int64 {
	switch {
	case n >= math.MaxInt32:
		return Infinity
	case n <= -math.MaxInt32:
		return NegativeInfinity
	}
	return n
}
