// Package history remembers the queries that run and the last few that ran.
package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	kept = 100
	// maxText and maxSteps bound what is kept of one query.
	maxText, maxSteps = 8 << 10, 500
)

// Query is a statement that has begun to run.
type Query struct {
	User, SQL string
	Started   time.Time
	// The rest is nil if it failed before it had a plan. Profile may be called from any goroutine.
	Plan    *physical.Plan
	Style   *codec.Style
	Profile func() *physical.Profile
}

// Record is a query as it was at one moment. It holds nothing of the plan or its tables.
type Record struct {
	ID        int
	User, SQL string
	Started   time.Time
	Took      time.Duration
	Running   bool
	// Error is empty if it did not fail.
	Error string

	// Plan is nil if there was none. Progress, from 0 to 1, is how much of its tables it has read.
	Plan       *explain.Step
	Decisions  []physical.Decision
	Progress   float64
	PeakMemory int64
}

// History is safe for concurrent use. The zero value is empty.
type History struct {
	mutex   sync.Mutex
	lastID  int
	running map[int]Query
	// ended is in the order of their ends.
	ended  []Record
	advice map[bucketing]Advice
}

// Begin adds a query. The caller ends it, once.
func (h *History) Begin(q Query) (end func(error)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.running == nil {
		h.running, h.advice = map[int]Query{}, map[bucketing]Advice{}
	}
	h.lastID++
	id := h.lastID
	h.running[id] = q
	return func(err error) { h.end(id, q, err) }
}

func (h *History) end(id int, q Query, err error) {
	record, avoidable := q.record(id), []Advice(nil)
	if err != nil {
		failure := sqlerr.From(err)
		record.Error = shorten(string(failure.Code) + ": " + failure.Message)
	} else if q.Plan != nil {
		avoidable = avoidableShuffles(q.Plan, q.Profile())
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.running, id)
	if h.ended = append(h.ended, record); len(h.ended) > kept {
		h.ended = slices.Delete(h.ended, 0, 1)
	}
	h.advise(avoidable)
}

// Running returns the oldest first.
func (h *History) Running() []Record {
	h.mutex.Lock()
	running := maps.Clone(h.running)
	h.mutex.Unlock()
	var records []Record
	for id, q := range running {
		record := q.record(id)
		record.Running = true
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.ID, b.ID) })
	return records
}

// Recent returns the queries that have ended, the latest first.
func (h *History) Recent() []Record {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	records := slices.Clone(h.ended)
	slices.Reverse(records)
	return records
}

func (q Query) record(id int) Record {
	r := Record{ID: id, User: q.User, SQL: shorten(q.SQL), Started: q.Started, Took: time.Since(q.Started)}
	if q.Plan == nil {
		return r
	}
	profile, room := q.Profile(), maxSteps
	r.Plan, r.Progress, r.PeakMemory = new(explain.Tree(q.Plan, explain.Options{Style: q.Style, Profile: profile})), profile.Progress, profile.PeakMemory
	trim(r.Plan, &room)
	for _, decision := range q.Plan.Decisions[:min(len(q.Plan.Decisions), maxSteps)] {
		decision.After = nil
		r.Decisions = append(r.Decisions, decision)
	}
	return r
}

// trim cuts long texts, and the steps for which there is no room.
func trim(s *explain.Step, room *int) {
	*room--
	for i, detail := range s.Details {
		s.Details[i].Text = shorten(detail.Text)
	}
	for i := range s.Inputs {
		if *room <= 0 {
			s.Inputs = append(slices.Clone(s.Inputs[:i]), explain.Step{Title: "…"})
			return
		}
		trim(&s.Inputs[i], room)
	}
}

// shorten copies, since text may be a small part of a long script.
func shorten(text string) string {
	if len(text) <= maxText {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
