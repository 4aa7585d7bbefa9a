package datetime

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestATruncatorAgreesWithTruncate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "America/St_Johns", "Asia/Kathmandu"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for unit := Microsecond; unit <= Millennium; unit++ {
			truncator := NewTruncator(unit, zone)
			for range 100 {
				// Instants near a change of the clocks, in a batch that is wide or narrow.
				near := time.Date(1850+random.IntN(300), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone)
				if _, change := near.ZoneBounds(); !change.IsZero() {
					near = change
				}
				instants, rows, spread := make([]int64, 20), make([]uint32, 20), int64(2)<<random.IntN(50)
				want := make([]int64, len(rows))
				for i := range instants {
					if instants[i], rows[i] = FromTime(near)+random.Int64N(spread)-spread/2, uint32(i); random.IntN(200) == 0 {
						instants[i] = []int64{Infinity, NegativeInfinity, Infinity - 1e12}[random.IntN(3)]
					}
					want[i], _ = Truncate(instants[i], unit, zone)
				}
				got := make([]int64, len(rows))
				same, err := truncator.Truncate(got, instants, rows)
				if err == nil && (!slices.Equal(got, want) || same != (slices.Min(want) == slices.Max(want))) || err != nil && !slices.Contains(instants, Infinity-1e12) {
					t.Fatalf("unit %d in %s of %v: got %v, %t, %v; want %v", unit, name, instants, got, same, err, want)
				}
			}
		}
	}
}
