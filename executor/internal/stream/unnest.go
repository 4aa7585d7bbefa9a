package stream

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// unnester is a generator whose calls all give the elements of arrays. It works a column at a time, with no call for each row.
type unnester struct {
	query          *pipeline.Query
	arrays         *expr.List
	calls          []unnestCall
	withOrdinality bool
	// lengths has the number of output rows of each input row.
	lengths []int

	// parents has the input row of each output row.
	parents  []uint32
	ordinals vector.Vector
	passed   passer
	columns  []*vector.Vector
	out      *pipeline.Output
}

// piece is the output rows of one batch. They are all those of some input rows, or else some of a single one's.
type piece struct {
	rows vector.Selection
	// lengths has the number of each row's output rows in the piece, and total their sum. skipped came in earlier pieces.
	lengths        []int
	skipped, total int
}

func newUnnester(q *pipeline.Query, generate *physical.Generate, columns []*plan.Column, passed passer, out *pipeline.Output) *unnester {
	u := &unnester{query: q, withOrdinality: generate.Ordinality != nil, passed: passed, out: out}
	var arrays []plan.Expr
	for _, call := range generate.Calls {
		arrays, u.calls = append(arrays, call.Args[0]), append(u.calls, unnestCall{typ: call.Columns[0].Type})
	}
	u.arrays = q.Exprs.List(arrays, columns)
	return u
}

func (u *unnester) push(b *vector.Batch) error {
	return u.arrays.Each(b.Columns, b.Rows, func(arrays []*vector.Vector, rows vector.Selection) error { return u.expand(b, arrays, rows) })
}

func (u *unnester) expand(b *vector.Batch, arrays []*vector.Vector, rows vector.Selection) error {
	lengths, most := u.measure(arrays, rows), u.query.BatchRows
	for len(rows) > 0 {
		fitting, total := 0, 0
		for ; fitting < len(rows) && total+lengths[rows[fitting]] <= most; fitting++ {
			total += lengths[rows[fitting]]
		}
		var err error
		if fitting > 0 {
			err = u.emit(b, arrays, piece{rows: rows[:fitting], lengths: lengths, total: total})
		} else {
			fitting, err = 1, u.query.Batches(0, lengths[rows[0]], func(from, to int) error {
				lengths[rows[0]] = to - from
				return u.emit(b, arrays, piece{rows: rows[:1], lengths: lengths, skipped: from, total: to - from})
			})
		}
		if err != nil {
			return err
		}
		rows = rows[fitting:]
	}
	return nil
}

// measure returns the length of each row's longest array.
func (u *unnester) measure(arrays []*vector.Vector, rows vector.Selection) []int {
	u.lengths = vector.Resize(u.lengths, rows.Span())
	lengths := u.lengths
	clear(lengths)
	for _, v := range arrays {
		for _, row := range rows {
			switch {
			case v.IsNull(row):
			case v.Elements != nil:
				lengths[row] = max(lengths[row], v.Spans[row].Len())
			default:
				lengths[row] = max(lengths[row], array.Length(v.StringAt(row)))
			}
		}
	}
	return lengths
}

func (u *unnester) emit(b *vector.Batch, arrays []*vector.Vector, p piece) error {
	if err := u.query.Err(); err != nil || p.total == 0 {
		return err
	}
	if u.columns = u.columns[:0]; u.passed.passesAny() {
		u.parents = u.parents[:0]
		for _, row := range p.rows {
			for range p.lengths[row] {
				u.parents = append(u.parents, row)
			}
		}
		u.columns = append(u.columns, u.passed.gather(b, u.parents)...)
	}
	for c, v := range arrays {
		if v.Elements != nil {
			u.columns = append(u.columns, u.calls[c].ofLists(v, p))
		} else {
			u.columns = append(u.columns, u.calls[c].ofArrays(v, p))
		}
	}
	if u.withOrdinality {
		u.columns = append(u.columns, u.number(p))
	}
	return u.out.Push(u.columns, vector.All(p.total), b.Partition)
}

func (u *unnester) number(p piece) *vector.Vector {
	u.ordinals.Reset(types.AsInt, p.total)
	ordinals := u.ordinals.Ints[:0]
	for _, row := range p.rows {
		for place := range p.lengths[row] {
			ordinals = append(ordinals, int64(p.skipped+place+1))
		}
	}
	return &u.ordinals
}

// unnestCall makes the column of one call. An array that is shorter than its row's longest is padded with nulls.
type unnestCall struct {
	typ        types.Type
	made, view vector.Vector
	// rest has the elements of an encoded array that are left for the next piece.
	rest    item.Reader
	places  []uint32
	present vector.Selection
}

func (c *unnestCall) ofArrays(arrays *vector.Vector, p piece) *vector.Vector {
	if precision, scale, ok := c.typ.PrecisionScale(); ok && precision <= numeric.MaxWordPower && scale >= 0 {
		c.made.ResetDecimal(scale, p.total)
	} else {
		c.made.Reset(c.typ.Storage(), p.total)
	}
	at, rest := 0, c.rest
	for _, row := range p.rows {
		if arrays.IsNull(row) {
			rest = ""
		} else if p.skipped == 0 {
			rest = array.Elements(arrays.StringAt(row))
		}
		rest.Spread(&c.made, at, p.lengths[row])
		at += p.lengths[row]
	}
	c.rest = rest
	c.made.Narrow(vector.All(p.total))
	return &c.made
}

// ofLists copies nothing if the piece's elements lie side by side.
func (c *unnestCall) ofLists(lists *vector.Vector, p piece) *vector.Vector {
	if from, ok := adjacentFrom(lists, p); ok {
		c.view = lists.Elements.Slice(from, from+p.total)
		return &c.view
	}
	c.places = c.places[:0]
	for _, row := range p.rows {
		span, null := lists.Spans[row], lists.IsNull(row)
		for place := p.skipped; place < p.skipped+p.lengths[row]; place++ {
			if null || place >= span.Len() {
				c.places = append(c.places, vector.NoRow)
			} else {
				c.places = append(c.places, span.From+uint32(place))
			}
		}
	}
	c.present = c.made.GatherOrNull(lists.Elements, c.places, vector.All(p.total), c.present)
	if len(c.present) == p.total && lists.Elements.Nulls == nil {
		c.made.Nulls = nil
	}
	return &c.made
}

// adjacentFrom returns the first of a piece's elements, if the others follow it with no gap and no padding.
func adjacentFrom(lists *vector.Vector, p piece) (from int, ok bool) {
	next := -1
	for _, row := range p.rows {
		if lists.IsNull(row) {
			if p.lengths[row] > 0 {
				return 0, false
			}
			continue
		}
		span := lists.Spans[row]
		if next < 0 {
			from = int(span.From) + p.skipped
			next = from
		}
		if int(span.From)+p.skipped != next || span.Len() < p.skipped+p.lengths[row] {
			return 0, false
		}
		next += p.lengths[row]
	}
	return from, true
}
