package pipeline

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// IndexBytes is about what a hash table takes for each row.
	IndexBytes = 48
	// maxPieces is the most that one partition is cut into.
	maxPieces = 1024
	// waitingBytes is what one worker gathers, over all partitions, to write blocks of some size.
	waitingBytes, leastBlockBytes = 4 << 20, 16 << 10
)

// Pressed reports whether a worker should spill, given the bytes that its operator has reserved for it and those
// that they will come to need. One that holds little goes on, since spilling would free nothing.
func (q *Query) Pressed(held, coming int64) bool {
	const smallPart = 8
	workers := int64(q.Workers())
	return q.Memory.Exceeds(coming*workers) && held+coming > q.Memory.Share()/smallPart/workers
}

// Pieces is how many parts to cut spilled rows into, so that each worker can hold one in a table.
func (q *Query) Pieces(rows, bytes int64) int {
	allowance := max(q.Memory.Share()/2/int64(q.Workers()), 1)
	return int(min(bytes/allowance, max(rows/int64(q.BatchRows), bytes/q.BatchBytes), maxPieces-1)) + 1
}

// Refused reports whether an error is a reservation's. A Buffer has then still taken the rows.
func Refused(err error) bool { return sqlerr.Is(err, sqlerr.OutOfMemory) }

// CollectOrSpill is Collect for an operator that will need rowBytes more for each row. Under pressure a worker gives
// its buffers to evict, and starts afresh. If any did, all rows have gone that way by the end, and c is empty.
func (q *Query) CollectOrSpill(c *Collection, input Operator, rowBytes int64, evict func(worker, partition int, b *Buffer) error) (bool, error) {
	var spilled atomic.Bool
	err := input.Run(q.NewSink(c.Needs(), func(worker int) Consumer {
		var rows, held int64
		return PushFunc(func(b *vector.Batch) error {
			buffer := c.At(worker, b.Partition)
			before := buffer.Bytes()
			err := buffer.Append(b.Columns, b.Rows)
			rows, held = rows+int64(len(b.Rows)), held+buffer.Bytes()-before
			if !Refused(err) && (err != nil || rows < 2 || !q.Pressed(held, rows*rowBytes)) {
				return err
			}
			rows, held = 0, 0
			spilled.Store(true)
			return c.Drain(worker, evict)
		})
	}))
	if err != nil || !spilled.Load() {
		return false, err
	}
	return true, q.Parallel(q.Workers(), c.Len(), func(_, worker int) error { return c.Drain(worker, evict) })
}

// Overflow is rows in a file, by partition. Each keeps the order in which one worker gave them.
type Overflow struct {
	query   *Query
	file    *spill.File
	width   int
	writers []spill.Writer
	waiting *Collection

	mutex sync.Mutex
	parts []overflowPart
}

type overflowPart struct {
	blocks      []spill.Block
	rows, bytes int64
}

// NewOverflow returns an empty overflow, which the caller must Release.
func (q *Query) NewOverflow(columns []types.Type, partitions int) *Overflow {
	return &Overflow{
		query: q, file: q.Spill.NewFile(), width: len(columns), writers: make([]spill.Writer, q.Workers()),
		waiting: q.NewCollection(columns, partitions),
	}
}

// Add takes the selected rows. They can be read after Seal.
func (o *Overflow) Add(worker, partition int, columns []*vector.Vector, rows vector.Selection) error {
	if len(rows) == 0 {
		return nil
	}
	if o.Partitions() == 1 {
		partition = 0
	}
	b := o.waiting.At(worker, partition)
	err := b.Append(columns, rows)
	if !Refused(err) && (err != nil || b.Len < o.query.BatchRows && b.Bytes() < int64(max(waitingBytes/o.Partitions(), leastBlockBytes))) {
		return err
	}
	defer o.waiting.Drop(worker, partition)
	return o.Write(worker, partition, b)
}

// AddEach adds each selection to a partition, counting from first.
func (o *Overflow) AddEach(worker, first int, columns []*vector.Vector, selections []vector.Selection) error {
	for p, rows := range selections {
		if err := o.Add(worker, first+p, columns, rows); err != nil {
			return err
		}
	}
	return nil
}

// Write stores all of a buffer's rows.
func (o *Overflow) Write(worker, partition int, b *Buffer) error {
	writer, viewer := &o.writers[worker], NewViewer(b.Columns)
	writer.File = o.file
	return o.query.Batches(0, b.Len, func(from, to int) error {
		columns := viewer.Slice(from, to)
		for rows := range o.query.Cut(columns, vector.All(to-from)) {
			block, err := writer.Write(columns, rows)
			if err != nil {
				return err
			}
			o.note(partition, block)
		}
		return nil
	})
}

func (o *Overflow) note(partition int, block spill.Block) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.parts = vector.Extend(o.parts, o.Partitions())
	part := &o.parts[partition]
	part.blocks, part.rows, part.bytes = append(part.blocks, block), part.rows+int64(block.Rows), part.bytes+int64(block.Bytes)
}

// SealPartition lets the rows of one partition be read, where only the first worker adds any. More may be added afterwards.
func (o *Overflow) SealPartition(partition int) error {
	defer o.waiting.Drop(0, partition)
	return o.Write(0, partition, o.waiting.At(0, partition))
}

// Seal ends the adding of rows.
func (o *Overflow) Seal() (err error) {
	for worker := range o.writers {
		err = cmp.Or(err, o.waiting.Drain(worker, o.Write))
	}
	return err
}

// Partitions is the number of partitions.
func (o *Overflow) Partitions() int { return o.waiting.Partitions() }

// Size returns a partition's rows, and about the memory that they would take in a hash table.
func (o *Overflow) Size(partition int) (rows, bytes int64) {
	if o.parts == nil {
		return 0, 0
	}
	part := o.parts[partition]
	return part.rows, 2*part.bytes + IndexBytes*part.rows
}

// Len is the number of rows in all partitions.
func (o *Overflow) Len() (rows int64) {
	for _, part := range o.parts {
		rows += part.rows
	}
	return rows
}

// Read pushes a partition's rows, under its number.
func (o *Overflow) Read(partition int, push PushFunc) error {
	if o.parts == nil {
		return nil
	}
	return o.read(partition, o.parts[partition].blocks, push)
}

func (o *Overflow) read(partition int, blocks []spill.Block, push PushFunc) error {
	reader := o.file.NewReader(o.width)
	for _, block := range blocks {
		b, err := reader.Read(block)
		if err = cmp.Or(err, o.query.Err()); err != nil {
			return err
		}
		b.Partition = partition
		if err := push(b); err != nil {
			return err
		}
	}
	return nil
}

// Run implements Operator.
func (o *Overflow) Run(sink *Sink) error {
	type task struct {
		partition int
		blocks    []spill.Block
	}
	var tasks []task
	for p, part := range o.parts {
		size := 2 * serialBatches
		if sink.Order {
			size = max(size, len(part.blocks))
		}
		for blocks := range slices.Chunk(part.blocks, size) {
			tasks = append(tasks, task{p, blocks})
		}
	}
	return o.query.Produce(sink, len(tasks), o.Len(), func(_, i int, next Consumer) error {
		return o.read(tasks[i].partition, tasks[i].blocks, next.Push)
	})
}

// Release gives back the file and the memory.
func (o *Overflow) Release() {
	o.waiting.Release()
	o.file.Close()
}
