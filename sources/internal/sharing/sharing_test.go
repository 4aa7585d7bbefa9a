package sharing

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/storage"
)

// fixture is a table of four blocks, each read by the split of its number.
type fixture struct {
	*Scans
	t       *testing.T
	pool    *memory.Pool
	decodes int
	failure error
}

func newFixture(t *testing.T) *fixture {
	pool := memory.NewPool(1 << 20)
	return &fixture{Scans: NewScans(pool), t: t, pool: pool}
}

func (f *fixture) begin(columns ...string) *Scan {
	return f.Begin("t", &table.Sharer{}, columns, map[Block][]int{{Place: 0}: {0}, {Place: 1}: {1}, {Place: 2}: {2}, {Place: 3}: {3}})
}

// read reports whether a scan is given all of a block's column a.
func (f *fixture) read(s *Scan, block int) bool {
	r := s.Read(f.t.Context(), Block{Place: block}, block, func(wait func()) { wait() })
	defer r.Close()
	r.Asked = "a"
	return r.Take(Column{Source: decoded.Source{Decode: func() (*decoded.Column, error) {
		if f.decodes++; f.failure != nil {
			return nil, f.failure
		}
		var v vector.Vector
		v.Fill(types.Int8, types.Value{}, 1000)
		b := vector.NewBuilder(types.Int8)
		b.Append(&v, vector.All(1000))
		return decoded.NewColumn(b), nil
	}}}) != nil
}

func TestNothingIsDecodedForNoOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		alone := f.begin("a")
		f.read(alone, 0)
		f.begin("b")
		f.read(alone, 1)
		f.begin("a")
		time.Sleep(2 * idleAfter)
		if f.read(alone, 2); f.decodes > 0 {
			t.Errorf("%d chunks were decoded", f.decodes)
		}
	})
}

func TestALatecomerJoinsWhereTheOtherIs(t *testing.T) {
	f := newFixture(t)
	first := f.begin("a")
	f.read(first, 0)
	f.read(first, 1)
	late := f.begin("a")
	f.read(first, 2)
	if next, ok := late.Suggest(); !ok || next != 2 || !f.read(late, 2) || f.decodes != 1 || late.query.Joined.Load() != 1 {
		t.Errorf("split %d is suggested; %d decodes", next, f.decodes)
	}
	if f.pool.Used() != 0 || f.read(late, 0) {
		t.Errorf("%d bytes are held for no one, or a block that the other has passed is shared", f.pool.Used())
	}
	f.read(first, 3)
	if late.Close(); f.pool.Used() != 0 {
		t.Errorf("%d bytes are held for a scan that has ended", f.pool.Used())
	}
}

func TestChunksGiveWayToQueries(t *testing.T) {
	f := newFixture(t)
	first, second := f.begin("a"), f.begin("a")
	if f.read(first, 0); f.pool.Used() == 0 || f.pool.NewAccount().Reserve(1<<20) != nil || f.read(second, 0) {
		t.Error("the chunk was not held, or not given up")
	}
}

func TestAFailureIsLeftToEachReader(t *testing.T) {
	f := newFixture(t)
	first, second, third := f.begin("a"), f.begin("a"), f.begin("a")
	f.failure = errors.New("canceled")
	failed := !f.read(first, 0)
	if f.failure = nil; !failed || !f.read(second, 0) || !f.read(third, 0) || f.decodes != 2 {
		t.Errorf("%d decodes", f.decodes)
	}
}

func TestAChunkServesOnlyItsOwnColumnAndVersionOfAFile(t *testing.T) {
	f := newFixture(t)
	old, replaced := Block{File: storage.File{Path: "f", Modified: 1}}, Block{File: storage.File{Path: "f", Modified: 2}}
	begin := func() *Scan {
		return f.Begin("t", &table.Sharer{}, []string{"a"}, map[Block][]int{old: {0}, replaced: {1}})
	}
	first, second := begin(), begin()
	decodedFor := func(s *Scan, block Block, id int) (own bool) {
		r := s.Read(t.Context(), block, 0, func(wait func()) { wait() })
		r.Asked = "a"
		made := decoded.NewColumn(vector.NewBuilder(types.Int8))
		got := r.Take(Column{ID: id, Source: decoded.Source{Decode: func() (*decoded.Column, error) { return made, nil }}})
		return got == made
	}
	if !decodedFor(first, old, 0) || decodedFor(second, old, 0) {
		t.Fatal("the same column of the same file is not shared")
	}
	// Two snapshots of a table may give one name to different columns of a file.
	if !decodedFor(second, old, 1) {
		t.Error("a scan was given another column of the same name")
	}
	if !decodedFor(second, replaced, 0) {
		t.Error("a scan was given the rows of a file that has been replaced")
	}
}
