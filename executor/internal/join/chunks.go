package join

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

// Rows that share a key cannot be separated by a hash, and a join with no equality has only the one empty key. When such
// rows do not fit, they are joined a chunk at a time, each with all of the probe rows.

// outcomes remembers, from one chunk to the next, each probe row's matched and unknown. Rows count in the order that they come.
type outcomes struct {
	bits []uint8
	// next is the number of the coming batch's first row.
	next int
}

const outcomesPerByte = 4

func outcomeBytes(rows int64) int64 { return rows/outcomesPerByte + 1 }

// pushToChunk is push for a table that is only a part of the build side. It outputs probe rows by their outcomes only with the last.
func (p *prober) pushToChunk(b *vector.Batch, o *outcomes, last bool) error {
	if p.begin(b); !p.tracksProbeRows() {
		return p.pair()
	}
	first := o.next
	o.next += len(b.Rows)
	o.bits = vector.Extend(o.bits, int(outcomeBytes(int64(o.next))))
	place := func(k int) (*uint8, int) {
		return &o.bits[(first+k)/outcomesPerByte], 2 * ((first + k) % outcomesPerByte)
	}
	for k, i := range b.Rows {
		bits, shift := place(k)
		p.matched[i], p.unknown[i] = *bits>>shift&1 != 0, *bits>>shift&2 != 0
	}
	if err := p.pair(); err != nil {
		return err
	}
	if last {
		return p.emitProbeRows()
	}
	for k, i := range b.Rows {
		bits, shift := place(k)
		*bits |= uint8(vector.Bit(p.matched[i])|vector.Bit(p.unknown[i])<<1) << shift
	}
	return nil
}

// rowBytes is about what a table takes for each of its rows.
func (o *Operator) rowBytes() int64 {
	if o.join.Band != nil {
		return pipeline.IndexBytes + sortedBytesPerRow
	}
	return pipeline.IndexBytes + o.armBytes()
}

// isFullChunk reports whether one worker should take no more build rows.
func (o *Operator) isFullChunk(rows *pipeline.Buffer) bool {
	q, bytes := o.query, rows.Bytes()+int64(rows.Len)*o.rowBytes()
	return (rows.Len > q.BatchRows || rows.Len > 0 && bytes > 2*q.BatchBytes) && bytes > q.Memory.Share()/2/int64(q.Workers())
}
