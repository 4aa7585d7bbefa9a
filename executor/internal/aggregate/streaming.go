package aggregate

import (
	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

// streamer groups adjacent rows, and outputs each group when the next begins.
//
// A task's first and last groups may continue in other tasks, so those two go
// to the hashed groups instead. Several workers can thus share a sorted partition.
type streamer struct {
	edges  *pipeline.Grid[groups]
	worker int
	// spilled takes the worker's further rows once a group that keeps its rows has come under pressure.
	spilled  *pipeline.Overflow
	spilling bool

	picker  pipeline.Picker
	runs    *keys.Runs
	feeder  *feeder
	emitter *emitter

	open, spare *groups
	ids         []uint32
	partition   int
	// pastFirst is set once the task's first group has left open.
	pastFirst bool
}

func (o *Operator) stream(edges *pipeline.Grid[groups], spilled *pipeline.Overflow, sink *pipeline.Sink) error {
	scratch := pipeline.NewGrid(o.query, 2, o.newGroups)
	defer scratch.Each((*groups).release)
	needs := edges.Needs()
	needs.Serial = sink.Serial
	return o.input.Run(o.query.NewSink(needs, func(worker int) pipeline.Consumer {
		return &streamer{
			edges: edges, worker: worker, spilled: spilled, picker: pipeline.NewPicker(o.keyPlaces), runs: keys.NewRuns(o.keyTypes),
			feeder: o.newFeeder(), emitter: o.newEmitter(sink.Consumer(worker)),
			open: scratch.At(worker, 0), spare: scratch.At(worker, 1),
		}
	}))
}

func (s *streamer) Push(b *vector.Batch) error {
	if s.partition = b.Partition; s.spilling {
		s.edges.At(s.worker, s.partition) // a partition's spilled rows are added to its groups
		return s.spilled.Add(s.worker, s.partition, b.Columns, b.Rows)
	}
	keyColumns := s.picker.Pick(b.Columns)
	starts := s.runs.Starts(keyColumns, b.Rows)
	s.ids = vector.Resize(s.ids, b.Rows.Span())
	ids := s.ids
	clear(ids)
	for _, i := range starts {
		ids[i] = 1
	}
	id := uint32(s.open.count() - 1)
	for _, i := range b.Rows {
		id += ids[i]
		ids[i] = id
	}
	if err := s.open.add(keyColumns, starts); err != nil {
		return err
	}
	if err := s.feeder.feed(s.open, ids, b); err != nil {
		return err
	}
	q, held := s.open.query, s.open.bytes()
	pressed := held > q.BatchBytes && q.Pressed(held, held)
	if s.spilling = pressed && s.open.count() == 1; s.spilling {
		return s.closeAll()
	}
	if !pressed && s.open.count() <= max(1, q.BatchRows/2) {
		return nil
	}
	if err := s.emitClosed(); err != nil {
		return err
	}
	return s.carryLast()
}

// emitClosed passes on all groups but the last.
func (s *streamer) emitClosed() error {
	from, last := 0, s.open.count()-1
	if !s.pastFirst && last > 0 {
		from, s.pastFirst = 1, true
		if err := s.toEdges(0); err != nil {
			return err
		}
	}
	return s.emitter.emit(s.open, from, last, s.partition)
}

func (s *streamer) toEdges(group int) error {
	return s.edges.At(s.worker, s.partition).absorb(s.open, []uint32{uint32(group)})
}

// carryLast starts afresh with only the group that is still open.
func (s *streamer) carryLast() error {
	last := vector.Selection{uint32(s.open.count() - 1)}
	s.spare.clear()
	if err := s.spare.add(s.open.keys.Columns, last); err != nil {
		return err
	}
	s.open, s.spare = s.spare, s.open
	return s.open.merge([]uint32{0}, s.spare, last)
}

func (s *streamer) Flush() error {
	if err := s.closeAll(); err != nil {
		return err
	}
	return s.emitter.out.Next.Flush()
}

// closeAll passes on every group, the last to the hashed groups.
func (s *streamer) closeAll() error {
	if s.open.count() > 0 {
		if err := s.emitClosed(); err != nil {
			return err
		}
		if err := s.toEdges(s.open.count() - 1); err != nil {
			return err
		}
	}
	s.open.clear()
	s.runs.Reset()
	s.pastFirst = false
	return nil
}
