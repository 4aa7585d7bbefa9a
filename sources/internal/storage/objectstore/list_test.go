package objectstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/sources/internal/storage"
)

func init() { storage.Register(storage.Scheme{Name: "test", Width: 4}) }

// fake lists keys, in pages that may be shorter than were asked for.
type fake struct {
	Service
	keys     []string
	pageKeys int
	latency  time.Duration
	requests atomic.Int32
}

func (f *fake) List(ctx context.Context, q Query) (page Page, err error) {
	f.requests.Add(1)
	select {
	case <-time.After(f.latency):
	case <-ctx.Done():
		return page, ctx.Err()
	}
	last := q.Token
	for _, key := range f.keys {
		rest, ok := strings.CutPrefix(key, q.Prefix)
		if !ok || key <= q.After {
			continue
		}
		if name, _, deeper := strings.Cut(rest, "/"); deeper && q.Shallow {
			key = q.Prefix + name + "/"
		}
		if key <= last {
			continue
		}
		if len(page.Objects) == min(q.Limit, f.pageKeys) {
			page.Token = last
			break
		}
		page.Objects, last = append(page.Objects, Object{Key: key, Size: 1}), key
	}
	return page, nil
}

func newFake(pageKeys int, ttl time.Duration, keys []string) (*fake, *Store) {
	f := &fake{keys: slices.Compact(slices.Sorted(slices.Values(keys))), pageKeys: pageKeys}
	return f, New(f, Options{ListingTTL: ttl})
}

func statement(t *testing.T) context.Context { return storage.WithStart(t.Context(), time.Now()) }

func TestSearchFindsWhatListDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func() (w string) {
		letters := []rune("aAkK\u212aiIİéÉ0.- ~")
		for range 1 + r.IntN(3) {
			w += string(letters[r.IntN(len(letters))])
		}
		return w
	}
	for range 30 {
		var keys []string
		for range 400 {
			keys = append(keys, "lake/"+word()+[]string{"", ".csv", "/f", "/g/h"}[r.IntN(4)])
		}
		_, s := newFake(1+r.IntN(40), 0, keys)
		all, _ := s.List(statement(t), "test://b/lake")
		for range 10 {
			ctx := statement(t)
			for range 5 {
				stem := storage.Stem{Text: strings.ToLower(word()), Clipped: r.IntN(4) == 0}
				want := slices.DeleteFunc(slices.Clone(all), func(e storage.Entry) bool { return !stem.Matches(e.Name()) })
				if got, err := s.Search(ctx, "test://b/lake", stem); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%+v: got %v, %v\nwant %v", stem, got, err, want)
				}
			}
		}
	}
}

func TestSearchDoesNotFollowTheFolder(t *testing.T) {
	var keys []string
	for i := range 50_000 {
		keys = append(keys, fmt.Sprintf("lake/%c%d/rows", 'a'+i%26, i))
	}
	f, s := newFake(pageKeys, 0, keys)
	for i, most := range []int32{5, 3} { // the first search learns that the folder is large
		f.requests.Store(0)
		if found, err := s.Search(statement(t), "test://b/lake", storage.Stem{Text: "t19"}); len(found) != 1 || f.requests.Load() > most {
			t.Errorf("search %d found %v, %v, in %d requests", i, found, err, f.requests.Load())
		}
	}
}

func TestListOnwardServesFoldersThatAreAskedForOutOfOrder(t *testing.T) {
	var keys []string
	for i := range 203 {
		keys = append(keys, fmt.Sprintf("lake/t%03d/rows", i))
	}
	f, s := newFake(100, 0, keys)
	ctx := statement(t)
	tables, _ := s.List(ctx, "test://b/lake")
	f.requests.Store(0)
	for some := range slices.Chunk(tables, 32) {
		for _, table := range slices.Backward(some) {
			if !s.ListOnward(ctx, table.Path) {
				t.Errorf("%s is taken for a large folder", table.Path)
			}
		}
	}
	if n := f.requests.Load(); n > 3 {
		t.Errorf("%d requests", n)
	}
}

func TestListOnwardKeepsOnlyWholeFolders(t *testing.T) {
	var keys []string
	for i := range 60 {
		for j := range 1 + i*i%7 {
			keys = append(keys, fmt.Sprintf("lake/t%d/k=%d/rows", i, j))
		}
	}
	for j := range 1000 {
		keys = append(keys, fmt.Sprintf("lake/t3/more%d", j))
	}
	_, plain := newFake(pageKeys, 0, keys)
	f, s := newFake(50, 0, keys)
	ctx := statement(t)
	tables, _ := s.List(ctx, "test://b/lake")
	for _, table := range tables {
		s.ListOnward(ctx, table.Path)
	}
	if n := f.requests.Load(); n > 12 {
		t.Errorf("%d requests", n)
	}
	for _, table := range tables {
		before := f.requests.Load()
		got, _ := s.Tree(ctx, table.Path)
		want, _ := plain.Tree(ctx, table.Path)
		if !slices.Equal(got[table.Path], want[table.Path]) || f.requests.Load() > before && table.Name() != "t3" {
			t.Errorf("%s: got %v, in %d more requests", table.Path, got[table.Path], f.requests.Load()-before)
		}
	}
}

func TestWhichStatementsShareAnAnswer(t *testing.T) {
	for _, ttl := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			f, s := newFake(pageKeys, ttl, []string{"lake/t/rows"})
			f.latency = time.Second
			list := func(ctx context.Context, requests int32) {
				t.Helper()
				if found, err := s.List(ctx, "test://b/lake"); len(found) != 1 || f.requests.Load() != requests {
					t.Errorf("with a TTL of %v: %v, %v, after %d requests, want %d", ttl, found, err, f.requests.Load(), requests)
				}
			}
			first, overlapping := statement(t), statement(t)
			var both sync.WaitGroup
			both.Go(func() { list(first, 1) })
			both.Go(func() { list(overlapping, 1) })
			both.Wait()
			list(first, 1)
			time.Sleep(ttl)
			list(statement(t), 2)
			s.recent.forget("test://b/other/rows")
			list(first, 2)
			s.recent.forget("test://b/lake/t/rows")
			list(first, 3)

			time.Sleep(ttl + 2*idlePeriod)
			if synctest.Wait(); len(s.recent.answers) > 0 {
				t.Errorf("still kept: %v", s.recent.answers)
			}
			canceled, cancel := context.WithTimeout(statement(t), f.latency/2)
			defer cancel()
			waiting := statement(t)
			both.Go(func() { _, _ = s.List(canceled, "test://b/lake") })
			synctest.Wait()
			list(waiting, 5)
			both.Wait()
		})
	}
}

// The first page ends within a/, which such a store lists before a-b/ and a.csv.
func TestUnsortedPagesProveNoAbsence(t *testing.T) {
	pages := map[string]Page{
		"":     {Objects: []Object{{Key: "a/1", Size: 1}}, Token: "rest"},
		"rest": {Objects: []Object{{Key: "a/2", Size: 1}, {Key: "a-b/1", Size: 1}, {Key: "a.csv", Size: 1}}},
	}
	store, ctx := New(paged{pages: pages}, Options{Unsorted: true}), statement(t)
	if found, err := store.Search(ctx, "test://b", storage.Stem{Text: "a"}); err != nil || len(found) != 2 {
		t.Errorf("a search found %v and %v", found, err)
	}
	if after, err := store.ListAfter(ctx, "test://b", "a-b"); err != nil || len(after) != 1 || after[0].Name() != "a.csv" {
		t.Errorf("the end of a folder has %v and %v", after, err)
	}
}

// SeaweedFS walks its directories, and does not say so.
func TestFolderMayPrecedeLongerNames(t *testing.T) {
	pages := map[string]Page{
		"":     {Objects: []Object{{Key: "a/1", Size: 1}}, Token: "rest"},
		"rest": {Objects: []Object{{Key: "a/2", Size: 1}, {Key: "a-b/1", Size: 1}}},
	}
	store, ctx := New(paged{pages: pages}, Options{}), statement(t)
	if found, err := store.Search(ctx, "test://b", storage.Stem{Text: "a-b"}); err != nil || len(found) != 1 {
		t.Errorf("a search found %v and %v", found, err)
	}
	if spans("", listing{last: "a/1", token: "rest"}, "/a-b") || spans("a-a~", listing{last: "z"}, "/a") {
		t.Error("a page is taken to hold a folder that may lie beyond it")
	}
}

// paged gives fixed pages, by their tokens.
type paged struct {
	Service
	pages map[string]Page
}

func (p paged) List(_ context.Context, q Query) (Page, error) {
	page := p.pages[q.Token]
	page.Objects = slices.DeleteFunc(slices.Clone(page.Objects), func(o Object) bool { return !strings.HasPrefix(o.Key, q.Prefix) })
	return page, nil
}
