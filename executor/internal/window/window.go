// Package window computes window functions over sorted rows.
package window

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// blockBatches is how many batches are collected before a block ends at the next row where it can.
const blockBatches = 8

// Operator runs a physical.Window.
type Operator struct {
	Query  *pipeline.Query
	Window *physical.Window
	Input  pipeline.Operator
	// Columns are the input's.
	Columns []*plan.Column
}

// Run computes the calls for a block of rows at a time.
func (o *Operator) Run(sink *pipeline.Sink) error {
	exprs := plan.ColumnExprs(o.Columns)
	calls := make([]*call, len(o.Window.Calls))
	for i, c := range o.Window.Calls {
		var err error
		if calls[i], err = o.prepare(c, &exprs); err != nil {
			return err
		}
	}
	blocks := pipeline.NewGrid(o.Query, 1, func() *block {
		return &block{store: newStore(o.Query, plan.TypesOf(exprs)), held: o.Query.Memory.NewHolding()}
	})
	defer blocks.Each((*block).release)
	needs := sink.Needs
	needs.Order = true
	peerKeys := o.Window.PartitionBy
	withPeers := slices.ContainsFunc(o.Window.Calls, needsPeers)
	if withPeers {
		peerKeys = slices.Concat(peerKeys, plan.SortColumns(o.Window.OrderBy))
	}
	return o.Input.Run(o.Query.NewSink(needs, func(worker int) pipeline.Consumer {
		return &consumer{
			Operator: o, calls: calls, list: o.Query.Exprs.List(exprs, o.Columns),
			partitionRuns: o.newRunFinder(o.Window.PartitionBy), peerRuns: o.newRunFinder(peerKeys),
			withPeers: withPeers, streams: !slices.ContainsFunc(o.Window.Calls, needsWholePartition),
			block: blocks.At(worker, 0), out: pipeline.Output{Next: sink.Consumer(worker)},
		}
	}))
}

// needsPeers reports whether a call's result depends on which rows tie.
func needsPeers(c plan.WindowCall) bool {
	switch c.Function.Window {
	case function.RowNumber, function.Ntile, function.Lag, function.Lead:
		return false
	case function.NotAWindow, function.FirstValue, function.LastValue, function.NthValue:
		return c.Frame.Unit != plan.RowsFrame || c.Frame.Exclude != plan.ExcludeNothing
	}
	return true
}

// needsWholePartition reports whether a call may read rows again, or any beyond the current row's peers.
// It also holds for the likes of array_agg, since narrowPages judges the size of their results by the block's rows.
func needsWholePartition(c plan.WindowCall) bool {
	switch c.Function.Window {
	case function.RowNumber, function.Rank, function.DenseRank:
		return false
	case function.NotAWindow:
		return c.Function.Collects || !endsAtCurrentRow(c.Frame)
	default:
		return true
	}
}

// endsAtCurrentRow reports whether a frame has all rows up to the current one, or up to its last peer.
func endsAtCurrentRow(f plan.Frame) bool {
	return f.Start.Kind == plan.UnboundedPreceding && f.End.Kind == plan.CurrentRow && f.Exclude == plan.ExcludeNothing
}

// call is a window call, with the places in a block of the values that it needs.
type call struct {
	plan.WindowCall
	args       []int
	filter     int // -1 if there is none
	start, end bound
}

// prepare adds a call's inputs to exprs, which are evaluated as rows arrive.
func (o *Operator) prepare(c plan.WindowCall, exprs *[]plan.Expr) (_ *call, err error) {
	place := func(e plan.Expr) int {
		if at := slices.IndexFunc(*exprs, func(have plan.Expr) bool { return plan.Equal(have, e) }); at >= 0 {
			return at
		}
		*exprs = append(*exprs, e)
		return len(*exprs) - 1
	}
	prepared := &call{WindowCall: c, filter: -1}
	for _, arg := range c.Args {
		if c.Filter != nil && plan.CanFail(arg) {
			arg = &plan.Case{Whens: []plan.When{{Condition: c.Filter, Result: arg}}, Type: arg.ResultType()}
		}
		prepared.args = append(prepared.args, place(arg))
	}
	if c.Filter != nil {
		prepared.filter = place(c.Filter)
	}
	if prepared.start, err = o.prepareBound(c.Frame.Start, "starting", place); err != nil {
		return nil, err
	}
	prepared.end, err = o.prepareBound(c.Frame.End, "ending", place)
	return prepared, err
}

type runFinder struct {
	runs   *keys.Runs
	picker pipeline.Picker
}

func (o *Operator) newRunFinder(columns []*plan.Column) runFinder {
	return runFinder{keys.NewRuns(plan.TypesOf(columns)), pipeline.NewPicker(plan.Positions(o.Columns, columns))}
}

func (f runFinder) starts(columns []*vector.Vector, rows vector.Selection) vector.Selection {
	return f.runs.Starts(f.picker.Pick(columns), rows)
}

type consumer struct {
	*Operator
	calls                   []*call
	list                    *expr.List
	partitionRuns, peerRuns runFinder
	block                   *block
	positions               []position
	partition               int
	out                     pipeline.Output
	// streams says that a block may end within a partition: between two groups of peers if withPeers, or else anywhere.
	streams, withPeers bool
	// evaluators last from one block to the next while a partition does.
	evaluators []evaluator
}

func (c *consumer) Push(b *vector.Batch) error {
	c.partition = b.Partition
	return c.list.Each(b.Columns, b.Rows, func(values []*vector.Vector, rows vector.Selection) error {
		for piece := range c.Query.Cut(values, rows) {
			if err := c.add(values, piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// add takes rows of the values, which begin with the input's columns.
func (c *consumer) add(values []*vector.Vector, rows vector.Selection) error {
	partitions, peers := c.partitionRuns.starts(values, rows), c.peerRuns.starts(values, rows)
	cuts := partitions
	if c.streams && c.withPeers {
		cuts = peers
	} else if c.streams {
		cuts = rows
	}
	if len(cuts) == 0 || c.block.length < blockBatches*c.Query.BatchRows {
		return c.block.append(values, rows, partitions, peers)
	}
	cut, _ := slices.BinarySearch(rows, cuts[0])
	peerCut, startsPeers := slices.BinarySearch(peers, cuts[0])
	if err := c.block.append(values, rows[:cut], nil, peers[:peerCut]); err != nil {
		return err
	}
	continues := len(partitions) == 0 || partitions[0] != cuts[0]
	if err := c.emit(continues); err != nil {
		return err
	}
	if continues && startsPeers {
		peerCut++ // the block has begun that group
	}
	return c.block.append(values, rows[cut:], partitions, peers[peerCut:])
}

func (c *consumer) Flush() error {
	c.partitionRuns.runs.Reset()
	c.peerRuns.runs.Reset()
	if err := c.emit(false); err != nil {
		return err
	}
	return c.out.Next.Flush()
}

// emit outputs the block's rows. continues says that the next row belongs to its last partition.
func (c *consumer) emit(continues bool) error {
	b := c.block
	if b.length == 0 {
		return nil
	}
	defer b.clear(continues)
	if err := b.seal(); err != nil {
		return err
	}
	if b.earlierRows == 0 {
		c.evaluators = c.evaluators[:0]
		for _, call := range c.calls {
			c.evaluators = append(c.evaluators, b.newEvaluator(call))
		}
	}
	c.positions = vector.Resize(c.positions, min(b.length, c.Query.BatchRows))
	columns := vector.NewVectors(len(c.Columns) + len(c.calls))
	for page := range b.narrowPages(c.positions, c.calls) {
		err := c.Query.Err()
		for i := 0; i < len(c.evaluators) && err == nil; i++ {
			columns[len(c.Columns)+i], err = c.evaluators[i](page)
		}
		for i := range c.Columns {
			b.view(columns[i], i, rowsOf(page))
		}
		if err = cmp.Or(b.err, err); err == nil {
			err = c.out.Push(columns, vector.All(rowsOf(page).size()), c.partition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
