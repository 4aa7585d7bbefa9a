package julian

import (
	"testing"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func calendarsOf(keys map[string]string) Calendars {
	return Of(func(key string) (string, bool) { value, ok := keys[key]; return value, ok })
}

func TestDaysKeepTheirNames(t *testing.T) {
	for stored, want := range map[int64]int64{
		-719_164: datetime.Date(1, 1, 1), -354_280: datetime.Date(1000, 1, 1), -354_221: datetime.Date(1000, 3, 1),
		-354_220: datetime.Date(1000, 3, 1), -141_428: datetime.Date(1582, 10, 4), -141_427: datetime.Date(1582, 10, 15),
	} {
		if got := RebaseDay(stored); got != want {
			t.Errorf("day %d became %d, want %d", stored, got, want)
		}
	}
}

func TestWritersSayWhatIsLegacy(t *testing.T) {
	for _, c := range []struct {
		key, value           string
		date, instant, int96 bool
	}{
		{"org.apache.spark.version", "2.4.8", true, true, true},
		{"org.apache.spark.version", "3.0.1", false, false, true},
		{"org.apache.spark.version", "3.5.0", false, false, false},
		{"org.apache.spark.legacyDateTime", "", true, true, false},
		{"writer.date.proleptic", "false", true, false, false},
		{"writer.date.proleptic", "true", false, false, false},
	} {
		got := calendarsOf(map[string]string{c.key: c.value})
		if (got.Date != nil) != c.date || (got.Instant != nil) != c.instant || (got.Int96 != nil) != c.int96 {
			t.Errorf("%s=%s: got %+v", c.key, c.value, got)
		}
	}
}

// The instants are seconds since 1970, as Spark 4.1.2 stores and reads them.
func TestInstantsFollowJavasZones(t *testing.T) {
	rebase := func(zone string, stored int64) (int64, error) {
		keys := map[string]string{"org.apache.spark.legacyDateTime": "", "org.apache.spark.timeZone": zone}
		rebased, err := calendarsOf(keys).Instant.Rebase(types.Timestamptz, datetime.FromUnix(stored*datetime.MicrosPerSecond))
		return datetime.ToUnix(rebased), err
	}
	for _, c := range []struct {
		zone         string
		stored, want int64
	}{
		{"Europe/Amsterdam", -2209165200, -2209161600},
		{"Africa/Casablanca", -2209161600, -2209159780},
		{"Asia/Almaty", -2209183200, -2209180068},
		{"PST", -62135740800, -62135568422},
		{"GMT+8", -14825836800, -14826700800},
		{"+08:00", -14825836801, -14826614401},
		{"", -62135769600, -62135596800},
		{"Nowhere/Else", 0, 0},
	} {
		if got, err := rebase(c.zone, c.stored); err != nil || got != c.want*datetime.MicrosPerSecond {
			t.Errorf("%d in %q: got %d, %v; want %d", c.stored, c.zone, got/datetime.MicrosPerSecond, err, c.want)
		}
	}
	if _, err := rebase("Nowhere/Else", -3e9); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		t.Errorf("got %v", err)
	}
}
