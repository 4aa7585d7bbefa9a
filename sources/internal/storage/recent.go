package storage

import (
	"maps"
	"sync"
	"time"
)

// reusePeriod is how long an object store's listing serves.
const reusePeriod = 3 * time.Second

type questionKind uint8

const (
	askPath questionKind = iota
	askFolder
	askTree
)

type question struct {
	kind questionKind
	path string
}

type answer struct {
	tree    Tree
	expires time.Time
}

// recent remembers what an object store has just said. A failure is not remembered.
type recent struct {
	mu      sync.Mutex
	answers map[question]answer
	swept   time.Time
	// crowded has the folders that were once found to hold more than a page of keys. It does not expire.
	crowded sync.Map
	// era counts the calls of forget, so that an answer which was on its way during one is not kept.
	era int
}

func (r *recent) get(q question) (Tree, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.answers[q]; time.Now().Before(a.expires) {
		return a.tree, true
	}
	return nil, false
}

// treeOf returns a recent tree that has all of a folder: its own, or that of one above it.
func (r *recent) treeOf(folder string) (Tree, bool) {
	for {
		if tree, ok := r.get(question{askTree, folder}); ok || Parent(folder) == folder {
			return tree, ok
		}
		folder = Parent(folder)
	}
}

// ask returns a recent answer, or else a new one.
func (r *recent) ask(q question, request func() (Tree, error)) (Tree, error) {
	if tree, ok := r.get(q); ok {
		return tree, nil
	}
	r.mu.Lock()
	era := r.era
	r.mu.Unlock()
	tree, err := request()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || era != r.era {
		return tree, err
	}
	now := time.Now()
	if r.answers == nil {
		r.answers = map[question]answer{}
	} else if now.Sub(r.swept) > reusePeriod {
		r.swept = now
		maps.DeleteFunc(r.answers, func(_ question, a answer) bool { return now.After(a.expires) })
	}
	r.answers[q] = answer{tree, now.Add(reusePeriod)}
	return tree, nil
}

// forget follows a write, or a read that proved a listing stale.
func (r *recent) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers, r.era = nil, r.era+1
}
