package sorting

import (
	"slices"
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/spill"
	"github.com/pail/pail/internal/vector"
)

// mergeWidths bound how many runs are merged at once.
const leastMergeWidth, mostMergeWidth = 4, 128

// external is the sorted runs of a sort that spills.
type external struct {
	*Operator
	file  *spill.File
	mutex sync.Mutex
	runs  [][][]spill.Block // by partition
	rows  int64
	// largest is the bytes of the largest block.
	largest int
}

// runWriter writes one run.
type runWriter struct {
	writer spill.Writer
	blocks []spill.Block
}

func (w *runWriter) write(columns []*vector.Vector, rows vector.Selection) error {
	block, err := w.writer.Write(columns, rows)
	w.blocks = append(w.blocks, block)
	return err
}

// evict writes a buffer as a run.
func (x *external) evict(_, partition int, b *pipeline.Buffer) error {
	order, err := x.order(b.Relation)
	if err != nil {
		return err
	}
	run, gatherer := runWriter{writer: spill.Writer{File: x.file}}, pipeline.NewGatherer(len(b.Columns))
	err = x.Query.Batches(0, len(order), func(from, to int) error {
		return run.write(gatherer.Gather(b.Columns, order[from:to]), vector.All(to-from))
	})
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.runs = vector.Extend(x.runs, x.Node.Partitioning.Count())
	x.runs[partition], x.rows = append(x.runs[partition], run.blocks), x.rows+int64(len(order))
	for _, block := range run.blocks {
		x.largest = max(x.largest, block.Bytes)
	}
	return err
}

// output merges each partition's runs as one task, in several passes if a block of each would not fit.
func (x *external) output(sink *pipeline.Sink) error {
	const copies = 8 // a block is read, decoded, and gathered into a round, which is sorted
	q := x.Query
	tasks := min(len(x.runs), q.Workers())
	width := int(min(max(q.Memory.Share()/int64(1+copies*x.largest*tasks), leastMergeWidth), mostMergeWidth))
	return q.Produce(sink, len(x.runs), x.rows, func(_, p int, next pipeline.Consumer) error {
		runs := x.runs[p]
		for len(runs) > width {
			var longer [][]spill.Block
			for some := range slices.Chunk(runs, width) {
				run := runWriter{writer: spill.Writer{File: x.file}}
				if err := x.merge(some, run.write); err != nil {
					return err
				}
				longer = append(longer, run.blocks)
			}
			runs = longer
		}
		out := pipeline.Output{Next: next}
		return x.merge(runs, func(columns []*vector.Vector, rows vector.Selection) error { return out.Push(columns, rows, p) })
	})
}

func (x *external) merge(stored [][]spill.Block, emit func([]*vector.Vector, vector.Selection) error) error {
	width := len(x.Node.Columns)
	runs := make([]Run, len(stored))
	for i, blocks := range stored {
		reader := x.file.NewReader(width)
		runs[i] = func() (*vector.Batch, error) {
			if len(blocks) == 0 {
				return nil, nil
			}
			block := blocks[0]
			blocks = blocks[1:]
			return reader.Read(block)
		}
	}
	return Merge(x.Query, runs, x.Node.Columns, x.Sort.Keys, width, emit)
}
