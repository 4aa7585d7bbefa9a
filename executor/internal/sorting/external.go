package sorting

import (
	"slices"
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/vector"
)

// mergeWidths bound how many runs are merged at once.
const leastMergeWidth, mostMergeWidth = 4, 128

// Runs are the sorted runs of a sort that spills, by partition. They are safe for concurrent use.
type Runs struct {
	query   *pipeline.Query
	columns []*plan.Column
	order   []plan.SortKey
	file    *spill.File

	mutex sync.Mutex
	runs  [][][]spill.Block
	rows  int64
	// largest is the bytes of the largest block.
	largest int
}

// NewRuns returns no runs. The caller must Close them.
func NewRuns(q *pipeline.Query, columns []*plan.Column, order []plan.SortKey, partitions int) *Runs {
	return &Runs{query: q, columns: columns, order: order, file: q.Spill.NewFile(), runs: make([][][]spill.Block, partitions)}
}

// Close gives the file's space back.
func (x *Runs) Close() { x.file.Close() }

// runWriter writes one run.
type runWriter struct {
	query  *pipeline.Query
	writer spill.Writer
	blocks []spill.Block
}

func (x *Runs) newWriter() *runWriter {
	return &runWriter{query: x.query, writer: spill.Writer{File: x.file}}
}

func (w *runWriter) write(columns []*vector.Vector, rows vector.Selection) error {
	for piece := range w.query.Cut(columns, rows) {
		block, err := w.writer.Write(columns, piece)
		if err != nil {
			return err
		}
		w.blocks = append(w.blocks, block)
	}
	return nil
}

// Add writes some rows of long vectors, in the given order, as a run.
func (x *Runs) Add(partition int, columns []*vector.Vector, order []uint32) error {
	run, gatherer := x.newWriter(), pipeline.NewGatherer(len(columns))
	defer x.keep(partition, run)
	return x.query.Batches(0, len(order), func(from, to int) error {
		return run.write(gatherer.Gather(columns, order[from:to]), vector.All(to-from))
	})
}

// Copy writes all of a run.
func (x *Runs) Copy(partition int, next Run) error {
	run := x.newWriter()
	defer x.keep(partition, run)
	for {
		b, err := next()
		if b == nil || err != nil {
			return err
		}
		if err := run.write(b.Columns, b.Rows); err != nil {
			return err
		}
	}
}

func (x *Runs) keep(partition int, run *runWriter) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.runs[partition] = append(x.runs[partition], run.blocks)
	for _, block := range run.blocks {
		x.largest, x.rows = max(x.largest, block.Bytes), x.rows+int64(block.Rows)
	}
}

// output merges each partition's runs as one task.
func (x *Runs) output(sink *pipeline.Sink) error {
	return x.query.Produce(sink, len(x.runs), x.rows, func(_, p int, next pipeline.Consumer) error {
		out := pipeline.Output{Next: next}
		return x.Merge(p, func(columns []*vector.Vector, rows vector.Selection) error { return out.Push(columns, rows, p) })
	})
}

// Merge emits a partition's rows in order, after several passes if a block of each run would not fit. Ties keep their order.
func (x *Runs) Merge(partition int, emit func([]*vector.Vector, vector.Selection) error) error {
	const copies = 8 // a block is read, decoded, and gathered into a round, which is sorted
	tasks := min(len(x.runs), x.query.Workers())
	width := int(min(max(x.query.Memory.Share()/int64(1+copies*x.largest*tasks), leastMergeWidth), mostMergeWidth))
	if int64(x.largest) > x.query.Memory.Limit()/(copies*leastMergeWidth) {
		width = 2
	}
	runs := x.runs[partition]
	for len(runs) > width {
		var longer [][]spill.Block
		for some := range slices.Chunk(runs, width) {
			run := x.newWriter()
			if err := x.merge(some, run.write); err != nil {
				return err
			}
			longer = append(longer, run.blocks)
		}
		runs = longer
	}
	return x.merge(runs, emit)
}

func (x *Runs) merge(stored [][]spill.Block, emit func([]*vector.Vector, vector.Selection) error) error {
	held := x.query.Memory.NewHolding()
	defer held.Release()
	if err := held.Resize(int64(len(stored) * x.largest)); err != nil {
		return err
	}
	runs := make([]Run, len(stored))
	for i, blocks := range stored {
		reader := x.file.NewReader(len(x.columns))
		runs[i] = func() (*vector.Batch, error) {
			if len(blocks) == 0 {
				return nil, nil
			}
			block := blocks[0]
			blocks = blocks[1:]
			return reader.Read(block)
		}
	}
	return Merge(x.query, runs, x.columns, x.order, len(x.columns), emit)
}
