package join

import (
	"errors"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// errAbandoned unwinds a feed whose remaining rows are not needed.
var errAbandoned = errors.New("the rest of the partition is not needed")

// errCannotFeed says that a join on the build side has spilled, so that its rows cannot be pulled. It comes before any row.
var errCannotFeed = errors.New("the rows cannot be read on demand")

// merger joins one worker's probe batches when both sides are sorted by the first key. It pulls
// the build side along, and holds only the rows within the current batch's range of that key.
//
// A task that starts in the middle of a partition reads the build side from
// there, so several workers can share one partition.
type merger struct {
	*prober
	worker int
	feed   pipeline.Feed
	// window holds the rows of the prober's only table, and spare is the next window.
	window, spare *pipeline.Buffer

	// yield is the pulling end of the running feed, and next and stop control it. stop is nil between feeds.
	yield     func(*vector.Batch) bool
	next      func() (*vector.Batch, bool)
	stop      func()
	feedError error
	// pending are the rows of pulled that lie beyond the window.
	pulled  *vector.Batch
	pending vector.Selection
	// reached is the last probe key seen. The window has all build rows up to it, unless it is full.
	reached types.Value
	full    bool

	probeRows, keptRows, buildRows vector.Selection
}

func (o *Operator) runMerging(sink *pipeline.Sink) error {
	mergers := make([]*merger, o.query.Workers())
	probed := false
	probe := func(feed pipeline.Feed) error {
		probed = true
		defer func() {
			for _, m := range mergers {
				m.release()
			}
		}()
		needs := sink.Needs
		needs.Labels = true
		return o.probeSide.Run(o.query.NewSink(needs, func(worker int) pipeline.Consumer {
			mergers[worker] = &merger{
				prober: o.newProber([]table{{held: o.query.Memory.NewHolding()}}, sink.Consumer(worker)), worker: worker, feed: feed,
				window: o.query.NewBuffer(o.buildTypes).KeepingCodes(), spare: o.query.NewBuffer(o.buildTypes).KeepingCodes(),
			}
			return mergers[worker]
		}))
	}
	err := o.buildSide.Run(o.query.NewSink(pipeline.Needs{Labels: true, Order: true, OnDemand: probe}, func(worker int) pipeline.Consumer {
		return pipeline.PushFunc(func(b *vector.Batch) error {
			if !mergers[worker].yield(b) {
				return errAbandoned
			}
			return nil
		})
	}))
	if errors.Is(err, errCannotFeed) && !probed {
		return o.runHashing(sink)
	}
	if err != nil || probed {
		return err
	}
	// The build side knew without reading that it has no rows.
	return probe(func(int, int, types.Value) error { return nil })
}

func (m *merger) release() {
	if m != nil {
		m.endFeed()
		m.window.Release()
		m.spare.Release()
		m.tables[0].held.Release()
	}
}

// Push implements pipeline.Consumer.
func (m *merger) Push(b *vector.Batch) error {
	key := b.Columns[m.probeKeys[0] : m.probeKeys[0]+1]
	for rest := *b; len(rest.Rows) > 0; {
		keyed := vector.NotNull(key, rest.Rows, &m.probeRows)
		if len(keyed) == 0 {
			return m.push(&rest)
		}
		if err := m.slide(b.Partition, key[0].Value(keyed[0]), key[0].Value(keyed[len(keyed)-1])); err != nil {
			return err
		}
		if !m.full {
			return m.push(&rest)
		}
		n, err := m.pushSome(rest, keyed)
		if err != nil {
			return err
		}
		rest.Rows = rest.Rows[n:]
	}
	return nil
}

// pushSome joins the first rows of a batch when the window is full, and returns how many. keyed are those with a key.
func (m *merger) pushSome(b vector.Batch, keyed vector.Selection) (int, error) {
	key, unfinished := b.Columns[m.probeKeys[0]], m.window.Columns[m.buildKeys[0]].Value(uint32(m.window.Len-1))
	before := func(bound int) int {
		k := sort.Search(len(keyed), func(k int) bool { return m.compare(key.Value(keyed[k]), unfinished) >= bound })
		if k == len(keyed) {
			return len(b.Rows)
		}
		return slices.Index(b.Rows, keyed[k])
	}
	if n := before(0); n > 0 {
		b.Rows = b.Rows[:n]
		return n, m.push(&b)
	}
	// One key's build rows do not fit. If pairs must follow a further key of the probe side, each probe row reads them anew.
	if b.Rows = b.Rows[:before(1)]; m.join.Kind.EmitsPairs() && len(m.node.Ordering.Keys) > 1 {
		b.Rows = b.Rows[:1]
	}
	defer m.endFeed()
	for earlier, skewed := (&outcomes{}), key.Value(b.Rows[0]); ; earlier.next = 0 {
		if err := m.pushToChunk(&b, earlier, !m.full); err != nil || !m.full {
			return len(b.Rows), err
		}
		m.window.Clear()
		if err := m.fill(skewed, skewed); err != nil {
			return 0, err
		}
	}
}

// Flush implements pipeline.Consumer.
func (m *merger) Flush() error {
	m.endFeed()
	return m.out.Next.Flush()
}

func (m *merger) endFeed() {
	if m.stop != nil {
		m.stop()
	}
	m.stop, m.pending, m.tables[0].Len = nil, nil, 0
	m.window.Clear()
}

func (m *merger) startFeed(partition int, from types.Value) {
	from.String = strings.Clone(from.String)
	m.next, m.stop = iter.Pull(func(yield func(*vector.Batch) bool) {
		m.yield = yield
		m.feedError = m.feed(m.worker, partition, from)
	})
}

func (m *merger) compare(a, b types.Value) int {
	return codec.CompareDirected(m.indexer.types[0], types.Direction{Descending: m.join.Descending}, a, b)
}

// slide makes the window hold the build rows from first to last.
func (m *merger) slide(partition int, first, last types.Value) error {
	if m.stop == nil {
		m.startFeed(partition, first)
	} else if !m.full && m.compare(last, m.reached) == 0 {
		return nil
	}
	m.reached, m.reached.String = last, strings.Clone(last.String)
	if err := m.dropBefore(first); err != nil {
		return err
	}
	return m.fill(first, last)
}

// fill adds build rows up to last to the window, and indexes it.
func (m *merger) fill(first, last types.Value) error {
	if err := m.extend(first, last); err != nil {
		return err
	}
	t := &m.tables[0]
	previous := t.index
	t.Relation = m.window.Relation
	err := m.build(t)
	if t.index != previous {
		m.finders[0] = nil
	}
	return err
}

func (m *merger) dropBefore(first types.Value) error {
	key := m.window.Columns[m.buildKeys[0]]
	kept := sort.Search(m.window.Len, func(i int) bool { return m.compare(key.Value(uint32(i)), first) >= 0 })
	m.spare.Clear()
	m.window, m.spare = m.spare, m.window
	m.keptRows = m.keptRows[:0]
	for row := kept; row < m.spare.Len; row++ {
		m.keptRows = append(m.keptRows, uint32(row))
	}
	return m.window.Append(m.spare.Columns, m.keptRows)
}

func (m *merger) extend(first, last types.Value) error {
	for m.full = false; !m.full; {
		if len(m.pending) == 0 {
			var more bool
			if m.pulled, more = m.next(); !more {
				return m.feedError
			}
			m.pending = vector.NotNull(m.pulled.Columns[m.buildKeys[0]:m.buildKeys[0]+1], m.pulled.Rows, &m.buildRows)
		}
		key, rows := m.pulled.Columns[m.buildKeys[0]], m.pending
		from := sort.Search(len(rows), func(i int) bool { return m.compare(key.Value(rows[i]), first) >= 0 })
		to := sort.Search(len(rows), func(i int) bool { return m.compare(key.Value(rows[i]), last) > 0 })
		if err := m.window.Append(m.pulled.Columns, rows[from:to]); err != nil {
			return err
		}
		if m.pending = rows[to:]; len(m.pending) > 0 {
			return nil
		}
		m.full = m.isFullChunk(m.window)
	}
	return nil
}
