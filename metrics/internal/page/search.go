package page

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/history"
)

// These bound the memory of a search, however long the history is.
const (
	rowsPerPage = 100
	mostPages   = 100
	mostShapes  = 20_000
	// listedBytes is how much of a statement's text its row has.
	listedBytes = 400
)

// search is what the address of the list asks for.
type search struct {
	// Text has the words that a statement's SQL, user, application or SQLSTATE must all hold.
	Text string
	// Sort is one of orders. Chosen is set unless it is the default.
	Sort   string
	Chosen bool
	// Shape, if set, keeps only the statements whose shape has that key.
	Shape                       string
	Grouped, Failed, Unabridged bool
	// Page counts from 1.
	Page int
}

func searchOf(r *http.Request) search {
	s := search{
		Text: r.FormValue("q"), Sort: r.FormValue("sort"), Shape: r.FormValue("shape"),
		Grouped: r.FormValue("group") != "", Failed: r.FormValue("failed") != "", Unabridged: r.FormValue("all") != "",
	}
	if s.Chosen = orders[s.Sort] != nil; !s.Chosen {
		s.Sort = map[bool]string{false: "latest", true: "time"}[s.Grouped]
	}
	number, _ := strconv.Atoi(r.FormValue("page"))
	s.Page = min(max(number, 1), mostPages)
	return s
}

// With returns the address of the first page of the same search with some parameters changed, given as names and values.
func (s search) With(changes ...string) string {
	flag := map[bool]string{true: "on"}
	values := url.Values{
		"q": {s.Text}, "sort": {s.Sort}, "shape": {s.Shape}, "group": {flag[s.Grouped]}, "failed": {flag[s.Failed]}, "all": {flag[s.Unabridged]},
	}
	for pair := range slices.Chunk(changes, 2) {
		values.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	return "?" + values.Encode()
}

// ToPage returns the address of the page that is so many further on.
func (s search) ToPage(step int) string { return s.With("page", strconv.Itoa(s.Page+step)) }

// row is one statement, or all those of one shape. Its figures are then sums, and the rest is the latest statement's.
type row struct {
	history.Entry
	Shape           string
	Calls, Failures int64
	Longest         time.Duration
	// Progress is set for a statement that is running a plan.
	Progress *float64
}

// Mean is the time of one call.
func (r row) Mean() time.Duration { return r.Duration / time.Duration(r.Calls) }

func rowOf(e *history.Entry) row {
	r := row{Entry: e.WithoutReport(), Calls: 1, Longest: e.Duration}
	if r.Query = explain.Shorten(r.Query, listedBytes); e.Failed() {
		r.Failures = 1
	}
	if e.Unsaved != nil {
		r.Progress = &e.Unsaved.Progress
	}
	return r
}

func (r *row) add(other row) {
	r.Calls, r.Failures, r.Duration, r.Longest = r.Calls+1, r.Failures+other.Failures, r.Duration+other.Duration, max(r.Longest, other.Longest)
	r.Rows, r.ScannedBytes, r.ID = r.Rows+other.Rows, r.ScannedBytes+other.ScannedBytes, max(r.ID, other.ID)
	if other.Started.After(r.Started) {
		r.Started = other.Started
	}
}

// orders give the figure by which rows are sorted, greatest first.
var orders = map[string]func(*row) int64{
	"latest":  func(r *row) int64 { return r.Started.UnixMicro() },
	"time":    func(r *row) int64 { return int64(r.Duration) },
	"mean":    func(r *row) int64 { return int64(r.Mean()) },
	"longest": func(r *row) int64 { return int64(r.Longest) },
	"calls":   func(r *row) int64 { return r.Calls },
	"rows":    func(r *row) int64 { return r.Rows },
	"read":    func(r *row) int64 { return r.ScannedBytes },
}

// found is one page of the answer to a search.
type found struct {
	Rows []row
	// More is set if there is a further page. Partial is set if the oldest statements had more shapes than are counted.
	More, Partial bool
}

// matcher returns the test of a search's conditions. Words find routine statements too, since whoever gave them wants those.
func (s search) matcher() func(*history.Entry) bool {
	words := strings.Fields(strings.ToLower(s.Text))
	return func(e *history.Entry) bool {
		if s.Failed && !e.Failed() || e.Routine && !s.Unabridged && len(words) == 0 && s.Shape == "" {
			return false
		}
		if len(words) > 0 {
			text := strings.ToLower(strings.Join([]string{e.Query, e.User, e.Application, e.SQLState}, " "))
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				return false
			}
		}
		return s.Shape == "" || history.ShapeKey(e.Query) == s.Shape
	}
}

// in reads the history from its latest file back, and keeps only the rows that may be on the wanted page.
func (s search) in(ctx context.Context, segments []history.Segment) (f found) {
	wanted, matches, figure := s.Page*rowsPerPage+1, s.matcher(), orders[s.Sort]
	keepBest := func() {
		slices.SortFunc(f.Rows, func(a, b row) int { return cmp.Or(cmp.Compare(figure(&b), figure(&a)), cmp.Compare(b.ID, a.ID)) })
		f.Rows = f.Rows[:min(len(f.Rows), wanted)]
	}
	// Once the rows are full, the first so many are the best of the earlier files, and a row must beat the last of them.
	places, full := map[string]int{}, false
	for _, segment := range slices.Backward(segments) {
		var lastEnd time.Time
		for e := range segment.Entries() {
			switch lastEnd = e.Started.Add(e.Duration); {
			case !matches(e):
			case s.Grouped:
				f.addToShape(e, places)
			default:
				if r := rowOf(e); !full || figure(&r) >= figure(&f.Rows[wanted-1]) {
					f.Rows = append(f.Rows, r)
				}
			}
		}
		if ctx.Err() != nil {
			break
		} else if s.Grouped {
			continue
		}
		keepBest()
		// Entries are in the order of their ends, so all earlier ones began before this file's last one ended.
		if full = len(f.Rows) == wanted; full && s.Sort == "latest" && lastEnd.Before(f.Rows[wanted-1].Started) {
			break
		}
	}
	keepBest()
	f.More = len(f.Rows) == wanted && s.Page < mostPages
	f.Rows = f.Rows[min(len(f.Rows), (s.Page-1)*rowsPerPage):min(len(f.Rows), wanted-1)]
	return f
}

// addToShape adds an entry to the row of its shape. places has each row's by its key.
func (f *found) addToShape(e *history.Entry, places map[string]int) {
	key, r := history.ShapeKey(e.Query), rowOf(e)
	if at, known := places[key]; known {
		f.Rows[at].add(r)
	} else if len(places) < mostShapes {
		r.Shape, r.Query = key, explain.Shorten(history.Shape(e.Query), listedBytes)
		places[key], f.Rows = len(f.Rows), append(f.Rows, r)
	} else {
		f.Partial = true
	}
}

func (p page) queries(w http.ResponseWriter, r *http.Request) {
	list := struct {
		Search  search
		Running []row
		found
		HasHistory bool
	}{Search: searchOf(r), HasHistory: p.engine.History() != nil}
	for _, e := range p.engine.Running(0) {
		list.Running = append(list.Running, rowOf(&e))
	}
	list.found = list.Search.in(r.Context(), p.engine.History().Segments())
	render(w, http.StatusOK, "queries", list)
}
