package objectstore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	// idlePeriod is how long an answer is kept unused, beyond its time to live, for the statements that may still be running.
	idlePeriod = 30 * time.Second
	// answersPerPath bounds the pages that are kept of one folder.
	answersPerPath = 64
)

type questionKind uint8

const (
	askPath questionKind = iota
	askFolder
	askTree
	// askPage asks for a page of a folder's entries.
	askPage
	// askFlatPage asks for a page of all the keys under a folder.
	askFlatPage
)

// question is one about a path.
type question struct {
	kind questionKind
	// after is where a page begins.
	after string
}

// listing is what a question has found.
type listing struct {
	tree storage.Tree
	// A page has the names up to last. Its token is empty if none follow.
	last, token string
}

type answer struct {
	asked, used time.Time
	// listing and err may be read once done is closed.
	done chan struct{}
	listing
	err error
	// abandoned says that err is only that of the asker's context.
	abandoned bool
}

// recent caches a store's listings, including those still in flight. A statement may reuse one that was requested after
// the statement began, or less than ttl before. A failure is not cached.
type recent struct {
	ttl time.Duration

	mu      sync.Mutex
	answers map[string]map[question]*answer
	// sweeping is set while a sweep is due.
	sweeping bool
}

// find returns an answer about a path that has arrived, serves the statement, and is accepted.
func (r *recent) find(ctx context.Context, path string, accept func(question, listing) bool) (listing, bool) {
	horizon := storage.Horizon(ctx, r.ttl)
	r.mu.Lock()
	defer r.mu.Unlock()
	for q, a := range r.answers[path] {
		select {
		case <-a.done:
			if !a.asked.Before(horizon) && accept(q, a.listing) {
				a.used = time.Now()
				return a.listing, true
			}
		default:
		}
	}
	return listing{}, false
}

// ask returns an answer that serves the statement, waiting for one that is on its way, or else makes the request.
func (r *recent) ask(ctx context.Context, path string, q question, request func() (listing, error)) (listing, error) {
	for horizon := storage.Horizon(ctx, r.ttl); ; {
		a, own := r.join(path, q, horizon)
		if own {
			r.settle(ctx, path, q, a, request)
			return a.listing, a.err
		}
		select {
		case <-a.done:
			if !a.abandoned {
				return a.listing, a.err
			}
		case <-ctx.Done():
			return listing{}, sqlerr.From(context.Cause(ctx))
		}
	}
}

func (r *recent) join(path string, q question, horizon time.Time) (a *answer, own bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if a = r.answers[path][q]; a != nil && !a.asked.Before(horizon) {
		a.used = now
		return a, false
	}
	a = &answer{asked: now, used: now, done: make(chan struct{})}
	r.put(path, q, a)
	return a, true
}

func (r *recent) settle(ctx context.Context, path string, q question, a *answer, request func() (listing, error)) {
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if a.err != nil && r.answers[path][q] == a {
			delete(r.answers[path], q)
		}
		a.used, a.abandoned = time.Now(), a.err != nil && ctx.Err() != nil
		close(a.done)
	}()
	defer sqlerr.Recover(&a.err)
	a.listing, a.err = request()
}

func (r *recent) put(path string, q question, a *answer) {
	if r.answers == nil {
		r.answers = map[string]map[question]*answer{}
	}
	if r.answers[path] == nil {
		r.answers[path] = map[question]*answer{}
	}
	answers := r.answers[path]
	answers[q] = a
	if len(answers) > answersPerPath {
		delete(answers, slices.MinFunc(slices.Collect(maps.Keys(answers)), func(a, b question) int { return answers[a].used.Compare(answers[b].used) }))
	}
	if !r.sweeping {
		r.sweeping = true
		time.AfterFunc(idlePeriod, r.sweep)
	}
}

func (r *recent) sweep() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.answers, func(_ string, answers map[question]*answer) bool {
		maps.DeleteFunc(answers, func(_ question, a *answer) bool {
			return time.Since(a.asked) > r.ttl && time.Since(a.used) >= idlePeriod
		})
		return len(answers) == 0
	})
	if r.sweeping = len(r.answers) > 0; r.sweeping {
		time.AfterFunc(idlePeriod, r.sweep)
	}
}

// forget drops the answers that a change to an object outdates: those about it and the folders above, arrived or not.
func (r *recent) forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for last := ""; path != last; last, path = path, storage.Parent(path) {
		delete(r.answers, path)
	}
}
