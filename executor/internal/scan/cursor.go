package scan

import (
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

	// ahead is nil unless the scan is distant.
	ahead  *readAhead
	splits []table.Split
	reader table.Reader
	// decoded holds the current batch's vectors that have been asked for, and nil for the others.
	decoded []*vector.Vector
	batch   vector.Batch
}

func (o *Operator) newCursor(columns []*plan.Column) *cursor {
	outputs := plan.Positions(o.Scan.Columns, columns)
	return &cursor{
		query: o.Query, options: o.readOptions, ahead: o.ahead, steps: o.newSteps(), outputs: outputs, picker: pipeline.NewPicker(outputs),
		decoded: make([]*vector.Vector, len(o.Scan.Columns)),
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
	for c.batch.Rows = nil; len(c.batch.Rows) == 0; {
		n, err := c.nextBatch()
		if n == 0 || err != nil {
			return false, err
		}
		c.query.Scanned.Add(int64(n))
		if c.batch.Rows, err = c.filter(vector.All(n)); err != nil {
			return false, err
		}
	}
	err := c.decode(c.outputs, c.batch.Rows)
	c.batch.Columns = c.picker.Pick(c.decoded)
	return err == nil, err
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
		c.reader, c.splits = reader, c.splits[1:]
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
		if c.decoded[column] == nil {
			if c.decoded[column], err = c.reader.Column(column, rows); err != nil {
				return err
			}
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
