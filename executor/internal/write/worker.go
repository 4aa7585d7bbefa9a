package write

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// worker takes one worker's batches.
type worker struct {
	*run
	out  pipeline.Output
	held memory.Holding
	// bytes is what its parts hold.
	bytes int64

	// parts are by the numbers that tuples gives.
	parts  []*part
	tuples *keys.Table
	// current is the part that clustered rows are going to, and left are those that the task has been through.
	current *part
	left    map[*part]bool

	// hasher is nil unless the rules have buckets. hashed are its keys.
	hasher *layout.SparkHasher
	hashed []*vector.Vector

	keyColumns, transformed []*vector.Vector
	numbers                 []uint32
	counted, chosen         vector.Selection
	touched                 []*part
}

func (r *run) newWorker(next pipeline.Consumer) *worker {
	r.mu.Lock() // other workers may be adding to it
	scheme := r.partitions.Scheme
	r.mu.Unlock()
	n := len(scheme.Keys)
	w := &worker{
		run: r, out: pipeline.Output{Next: next}, held: r.Query.Memory.NewHolding(), left: map[*part]bool{},
		keyColumns: make([]*vector.Vector, n), transformed: vector.NewVectors(n), numbers: make([]uint32, vector.MaxRows),
	}
	if n > 0 {
		tupleTypes := make([]types.Type, n)
		for k := range tupleTypes {
			tupleTypes[k] = scheme.TupleType(k)
		}
		w.tuples = keys.NewTable(tupleTypes, 0)
	}
	if buckets := r.Rules.Buckets; buckets.Count > 0 {
		var keyTypes []types.Type
		for _, c := range buckets.Columns {
			keyTypes = append(keyTypes, r.types[c])
		}
		w.hasher, w.hashed = layout.NewSparkHasher(keyTypes), make([]*vector.Vector, len(keyTypes))
	}
	return w
}

// Push implements pipeline.Consumer.
func (w *worker) Push(b *vector.Batch) (err error) {
	rows := b.Rows
	if w.Removes {
		if w.counted, err = w.removed.add(b.Columns[w.Values], rows, w.counted[:0]); err != nil {
			return err
		}
		if w.Once && len(w.counted) < len(rows) {
			return sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
				WithHint("Ensure that not more than one source row matches any one target row.")
		}
		rows = w.counted
	}
	added := rows
	if w.HasInsertFlag {
		w.chosen = rows.Where(b.Columns[w.Consumed()-1].Bools, true, w.chosen)
		added = w.chosen
	}
	if w.adds() && len(added) > 0 {
		if err := w.add(b.Columns[:w.Values], added); err != nil {
			return err
		}
	}
	return w.out.Push(b.Columns[w.Consumed():], rows, 0)
}

// adds is false for a write that only removes. The rows of a table with no columns have no values either.
func (w *worker) adds() bool {
	return w.Values > 0 || len(w.types) == 0 && (!w.Removes || w.HasInsertFlag)
}

// clustered reports whether the rows of a partition are to come together.
func (w *worker) clustered() bool { return w.Ordered || !w.Sorts && !w.Rules.Fanout }

func (w *worker) add(columns []*vector.Vector, rows vector.Selection) error {
	for _, c := range w.Rules.NotNull {
		if columns[c].Nulls != nil && slices.ContainsFunc(rows, columns[c].IsNull) {
			return sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", w.Target.Columns()[c].Name, w.Target.Name())
		}
	}
	for _, key := range w.Rules.Partitioning {
		v := columns[key.Column]
		isInfinite := func(i uint32) bool { return !v.IsNull(i) && !datetime.IsFinite(v.Ints[i]) }
		if w.types[key.Column].Category() == types.DatetimeCategory && slices.ContainsFunc(rows, isInfinite) {
			return sqlerr.Unsupported("an infinite value in column %q, by which %q is partitioned,", w.Target.Columns()[key.Column].Name, w.Target.Name())
		}
	}
	if w.number(columns, rows); w.clustered() {
		return w.addClustered(columns, rows)
	}
	w.touched = w.touched[:0]
	for _, i := range rows {
		p := w.parts[w.numbers[i]]
		if p.arriving = append(p.arriving, i); len(p.arriving) == 1 {
			w.touched = append(w.touched, p)
		}
	}
	for _, p := range w.touched {
		if err := w.admit(p, columns, p.arriving); err != nil {
			return err
		}
		p.arriving = p.arriving[:0]
	}
	return w.account()
}

// number gives each row the number of its part.
func (w *worker) number(columns []*vector.Vector, rows vector.Selection) {
	if w.tuples == nil {
		if w.parts == nil {
			w.newPart(0)
		}
		return
	}
	for k, key := range w.Rules.Partitioning {
		source, t := columns[key.Column], w.types[key.Column]
		if w.keyColumns[k] = source; key.Kind != layout.Identity {
			w.keyColumns[k] = w.transformed[k]
			w.keyColumns[k].Reset(key.Result(t).Storage(), rows.Span())
			key.ApplyToRows(t, source, rows, w.keyColumns[k])
		}
	}
	if w.hasher != nil {
		w.keyColumns[len(w.Rules.Partitioning)] = w.buckets(columns, rows)
	}
	for _, i := range w.tuples.Insert(w.keyColumns, rows, w.numbers) {
		w.newPart(i)
	}
}

// buckets returns the number of each row's Spark bucket.
func (w *worker) buckets(columns []*vector.Vector, rows vector.Selection) *vector.Vector {
	for k, c := range w.Rules.Buckets.Columns {
		w.hashed[k] = columns[c]
	}
	w.hasher.Buckets(w.hashed, rows, w.Rules.Buckets.Count, w.numbers)
	buckets := w.transformed[len(w.Rules.Partitioning)]
	buckets.Reset(types.AsInt, rows.Span())
	for _, i := range rows {
		buckets.Ints[i] = int64(w.numbers[i])
	}
	return buckets
}

// newPart makes the part of a row's tuple.
func (w *worker) newPart(row uint32) {
	p := &part{tuple: make([]types.Value, len(w.keyColumns))}
	for k, v := range w.keyColumns {
		p.tuple[k] = v.Value(row)
		p.tuple[k].String = strings.Clone(p.tuple[k].String)
	}
	w.mu.Lock()
	p.label = w.partitions.Label(p.tuple)
	w.mu.Unlock()
	w.parts = vector.Extend(w.parts, int(w.numbers[row])+1)
	w.parts[w.numbers[row]] = p
}

func (w *worker) addClustered(columns []*vector.Vector, rows vector.Selection) error {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && w.numbers[rows[n]] == w.numbers[rows[0]] {
			n++
		}
		p := w.parts[w.numbers[rows[0]]]
		if err := w.turnTo(p); err != nil {
			return err
		}
		if err := w.admit(p, columns, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return w.account()
}

// turnTo closes the current part, unless it is p.
func (w *worker) turnTo(p *part) error {
	if p == w.current {
		w.left[p] = true
		return nil
	}
	if w.left[p] && !w.Ordered {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the rows for table %q return to a partition that was closed", w.Target.Name()).
			WithHint("Order the rows by the partition's keys, or give the table sorted_by, or set fanout = true.")
	}
	old := w.current
	if w.current, w.left[p] = p, true; old == nil {
		return nil
	}
	return w.closeOwn(old)
}

// Flush implements pipeline.Consumer. The next task's rows do not follow on, so a sorted file ends here.
func (w *worker) Flush() error {
	if clear(w.left); w.Ordered && w.current != nil {
		if err := w.closeOwn(w.current); err != nil {
			return err
		}
	}
	return w.out.Next.Flush()
}

func (w *worker) admit(p *part, columns []*vector.Vector, rows vector.Selection) error {
	w.bytes -= p.bytes
	w.append(p, columns, rows)
	w.bytes += p.bytes
	if w.Sorts || p.rows < groupRows {
		return nil
	}
	return w.writeHeld(p)
}

func (w *worker) closeOwn(p *part) error {
	w.bytes -= p.bytes
	return w.close(vector.NewVectors(len(w.types)), p)
}

// account reserves what the parts hold. Past its budget, or the server's limit, it first writes the largest.
func (w *worker) account() error {
	if w.bytes <= w.budget && w.held.Resize(w.bytes) == nil {
		return nil
	}
	goal := min(w.bytes, w.budget) / 2
	for _, p := range slices.SortedFunc(slices.Values(w.parts), func(a, b *part) int { return cmp.Compare(b.bytes, a.bytes) }) {
		if w.bytes <= goal {
			break
		}
		if err := w.closeOwn(p); err != nil {
			return err
		}
	}
	return w.held.Resize(w.bytes)
}
