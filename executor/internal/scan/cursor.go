package scan

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
)

// cursor pulls the filtered batches of some splits, for one goroutine.
type cursor struct {
	query   *pipeline.Query
	options func() table.ReadOptions
	steps   steps
	outputs []int
	picker  pipeline.Picker
	// lists are the columns that may come as vectors of lists.
	lists []int

	// ahead is nil unless the scan is distant.
	ahead  *readAhead
	splits []table.Split
	reader table.Reader
	// current is the reader's split, and done how many of its rows have been dealt with. skip is how many the reader has yet to pass of those.
	current    table.Split
	done, skip int
	// batchRows is 0 unless the split is being read again, in smaller batches. mayReopen says that it gives the same rows each time.
	batchRows int
	mayReopen bool
	// decoded holds the current batch's vectors that have been asked for, and nil for the others.
	decoded []*vector.Vector
	batch   vector.Batch
}

func (o *Operator) newCursor(columns []*plan.Column) *cursor {
	outputs := plan.Positions(o.Scan.Columns, columns)
	return &cursor{
		query: o.Query, options: o.readOptions, ahead: o.ahead, steps: o.newSteps(), outputs: outputs, picker: pipeline.NewPicker(outputs),
		mayReopen: o.repeatable(),
		decoded:   make([]*vector.Vector, len(o.Scan.Columns)),
	}
}

// drain pushes all rows of some splits.
func (c *cursor) drain(splits []table.Split, partition int, next pipeline.Consumer) error {
	defer c.close()
	for c.splits = splits; ; {
		if more, err := c.advance(); !more {
			return err
		}
		c.batch.Partition = partition
		if err := next.Push(&c.batch); err != nil {
			return err
		}
	}
}

// advance fills batch with the next rows that pass the filters. It is false at the end, and on an error.
func (c *cursor) advance() (bool, error) {
	for {
		more, err := c.tryAdvance()
		if !pipeline.Refused(err) || !c.mayReopen || c.reader == nil || c.batchRows == 1 {
			return more, err
		}
		if err := c.reopenNarrower(); err != nil {
			return false, err
		}
	}
}

// reopenNarrower follows a batch that did not fit in memory. Batches are sized by the mean width of their block's rows,
// which says nothing of a few wide rows that lie together.
func (c *cursor) reopenNarrower() (err error) {
	const shrink = 64
	c.close()
	clear(c.decoded)
	options := c.options()
	options.BatchRows = max(cmp.Or(c.batchRows, options.BatchRows)/shrink, 1)
	c.batchRows, c.skip = options.BatchRows, c.done
	c.reader, err = c.current.Open(c.query.Context, options)
	return err
}

func (c *cursor) tryAdvance() (bool, error) {
	for c.batch.Rows = nil; len(c.batch.Rows) == 0; {
		n, err := c.nextBatch()
		if n == 0 || err != nil {
			return false, err
		}
		rows := vector.All(n)[min(c.skip, n):]
		if c.skip -= n - len(rows); len(rows) == 0 {
			continue
		}
		if c.batch.Rows, err = c.filter(rows); err == nil && len(c.batch.Rows) > 0 {
			err = c.decode(c.outputs, c.batch.Rows)
		}
		if err != nil {
			return false, err
		}
		c.done += len(rows)
		c.query.Scanned.Add(int64(len(rows)))
	}
	c.batch.Columns = c.picker.Pick(c.decoded)
	return true, nil
}

func (c *cursor) nextBatch() (n int, err error) {
	for {
		if err := c.query.Err(); err != nil {
			return 0, err
		}
		if c.reader != nil {
			if n, err = c.reader.Next(); n > 0 || err != nil {
				return n, err
			}
			c.close()
		}
		if len(c.splits) == 0 {
			return 0, nil
		}
		reader, err := c.open()
		if err != nil {
			return 0, err
		}
		c.reader, c.current, c.splits = reader, c.splits[0], c.splits[1:]
		c.done, c.skip, c.batchRows = 0, 0, 0
	}
}

func (c *cursor) open() (table.Reader, error) {
	if c.ahead != nil {
		return c.ahead.open(c.splits), nil
	}
	return c.splits[0].Open(c.query.Context, c.options())
}

func (c *cursor) filter(rows vector.Selection) (_ vector.Selection, err error) {
	clear(c.decoded)
	c.steps.adapt()
	for _, step := range c.steps.list {
		if err := c.decode(step.columns, rows); err != nil {
			return nil, err
		}
		if rows, err = step.apply(c.decoded, rows); len(rows) == 0 {
			return nil, err
		}
	}
	return rows, nil
}

func (c *cursor) decode(columns []int, rows vector.Selection) (err error) {
	for _, column := range columns {
		switch {
		case c.decoded[column] != nil:
		case slices.Contains(c.lists, column):
			c.decoded[column], err = table.Lists(c.reader, column, rows)
		default:
			c.decoded[column], err = c.reader.Column(column, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
}

type account struct {
	*memory.Account
	query *pipeline.Query
}

func (a account) Fetched(bytes int64) { a.query.Fetched.Add(bytes) }
