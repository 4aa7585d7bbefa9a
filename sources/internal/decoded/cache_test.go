package decoded

import (
	"math"
	"slices"
	"testing"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/storage"
)

const rows = 1000

// integers takes a byte for each row if step is 0.
func integers(step int64) *vector.Builder {
	var v vector.Vector
	v.Reset(types.AsInt, rows)
	for i := range v.Ints {
		v.Ints[i] = math.MinInt64 + int64(i)*step
	}
	b := vector.NewBuilder(types.Int8)
	b.Append(&v, vector.All(rows))
	return b
}

// scan reads columns whole, and returns those that the cache had.
func scan(c *Cache, version int64, columns ...int) (hits []int) {
	for _, column := range columns {
		use := c.Use(Key{File: storage.File{Modified: version}, Column: column})
		if use.column != nil {
			hits = append(hits, column)
		}
		use.Column(rows, func() Source {
			return Source{Rows: rows, Bytes: rows, Decode: func() (*Column, error) { return NewColumn(integers(0)), nil }}
		})
		use.Close()
	}
	return hits
}

func wantHits(t *testing.T, got []int, want ...int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("the cache had %v, want %v", got, want)
	}
}

func TestALargeScanDisplacesNothing(t *testing.T) {
	c := NewCache(3*rows, memory.NewPool(math.MaxInt64))
	for range 3 {
		scan(c, 1, 0, 1)
		scan(c, 1, 10, 11, 12, 13, 14)
	}
	wantHits(t, scan(c, 1, 0, 1, 10, 11), 0, 1, 10)
}

func TestNewWorkDisplacesOld(t *testing.T) {
	c := NewCache(2*rows, memory.NewPool(math.MaxInt64))
	scan(c, 1, 0, 1)
	wantHits(t, scan(c, 1, 2, 3, 2, 3, 2, 3), 2, 3)
}

func TestAnotherVersionOfAFileMisses(t *testing.T) {
	c := NewCache(2*rows, memory.NewPool(math.MaxInt64))
	scan(c, 1, 0)
	wantHits(t, scan(c, 2, 0))
}

func TestAColumnThatIsBeingReadStaysCounted(t *testing.T) {
	pool := memory.NewPool(3 * rows)
	c := NewCache(2*rows, pool)
	scan(c, 1, 0, 1)
	use := c.Use(Key{File: storage.File{Modified: 1}})
	if c.shrink(2 * rows); pool.Used() != rows {
		t.Errorf("%d bytes are counted while a column is read", pool.Used())
	}
	use.Close()
	if c.shrink(rows); pool.Used() != 0 {
		t.Errorf("%d bytes are counted afterwards", pool.Used())
	}
}

func TestQueriesTakeTheCachesMemory(t *testing.T) {
	pool := memory.NewPool(3 * rows)
	c := NewCache(2*rows, pool)
	scan(c, 1, 0, 1)
	if err := pool.NewAccount().Reserve(2 * rows); err != nil {
		t.Fatal(err)
	}
	wantHits(t, scan(c, 1, 1, 0, 0), 1)
}

func TestIntegersOfEveryWidthComeBack(t *testing.T) {
	for _, step := range []int64{0, 1, 65, 66, 1 << 22, 1 << 23, 1 << 54} {
		column := NewColumn(integers(step))
		for _, selected := range []vector.Selection{vector.All(100), {3, 99}} {
			v := new(Reader).Read(column, 900, 100, selected)
			for _, i := range selected {
				if want := math.MinInt64 + int64(900+i)*step; v.Ints[i] != want {
					t.Fatalf("got %d, want %d", v.Ints[i], want)
				}
			}
		}
	}
}
