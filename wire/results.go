package wire

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// maxRowBytes is PostgreSQL's limit, which keeps a length well inside its 32 bits.
const maxRowBytes = 1 << 30

// results turns the results of statements into messages. It implements engine.ResultWriter.
type results struct {
	in      *input
	out     *output
	session *engine.Session
	// describe is set for a simple query, whose client does not ask for the columns.
	describe bool
	columns  []engine.Column
	encoders []codec.Encoder
}

func (r *results) Columns(columns []engine.Column) error {
	r.columns, r.encoders = columns, r.encoders[:0]
	for _, column := range columns {
		if column.Binary {
			r.encoders = append(r.encoders, codec.BinaryEncoder(column.Type))
		} else {
			r.encoders = append(r.encoders, codec.TextEncoder(column.Type, r.session.Style()))
		}
	}
	if r.describe {
		r.out.send(r.out.rowDescription(columns))
	}
	return nil
}

func (r *results) Rows(batch *vector.Batch) error {
	if to := r.session.ClientEncoding(); to.Converts() {
		return r.sendConvertedRows(batch, to)
	}
	return r.out.sendRows(batch, r.encoders)
}

func (r *results) Complete(tag string) error {
	r.out.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	return nil
}

// SyncFollows implements engine.SyncAware.
func (r *results) SyncFollows() bool {
	r.in.unwatch()
	defer r.in.watch()
	return r.in.syncIsNext()
}

func (r *results) Empty() error {
	r.out.send(&pgproto3.EmptyQueryResponse{})
	return nil
}

// description answers a Describe.
func (o *output) description(columns []engine.Column) pgproto3.BackendMessage {
	if columns == nil {
		return &pgproto3.NoData{}
	}
	return o.rowDescription(columns)
}

func (o *output) rowDescription(columns []engine.Column) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:                 []byte(o.toClientEncoding(column.Name)),
			TableOID:             column.Origin.Relation,
			TableAttributeNumber: uint16(column.Origin.Column),
			DataTypeOID:          column.Type.OID(),
			DataTypeSize:         column.Type.Size(),
			TypeModifier:         column.Type.Modifier(),
		}
		if column.Binary {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

// sendRows blocks while the client does not read, which holds the query back.
func (o *output) sendRows(batch *vector.Batch, encoders []codec.Encoder) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, row := range batch.Rows {
		buffer := appendDataRow(o.buffer, batch.Columns, encoders, row)
		if len(buffer)-len(o.buffer) > maxRowBytes {
			return rowTooLong()
		}
		o.setBuffer(buffer)
	}
	return o.failure()
}

func rowTooLong() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "row is longer than the limit of %d bytes", maxRowBytes)
}

// failure is the error that ends a statement whose rows cannot be sent. The caller holds the lock.
func (o *output) failure() error {
	if o.err != nil {
		return sqlerr.New(sqlerr.ConnectionFailure, "could not send data to client: %v", o.err)
	}
	return nil
}

// appendDataRow encodes each value in place, and fills in its length afterwards.
func appendDataRow(dst []byte, columns []*vector.Vector, encoders []codec.Encoder, row uint32) []byte {
	start := len(dst) + 1
	dst = append(dst, 'D', 0, 0, 0, 0, byte(len(encoders)>>8), byte(len(encoders)))
	for i, encode := range encoders {
		dst = append(dst, 0xff, 0xff, 0xff, 0xff) // the length of a null
		if column := columns[i]; !column.IsNull(row) {
			value := len(dst)
			dst = encode(dst, column, row)
			binary.BigEndian.PutUint32(dst[value-lengthBytes:], uint32(len(dst)-value))
		}
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

// BeginCopy, CopyData and EndCopy implement engine.CopyWriter.
func (r *results) BeginCopy(isBinary bool, columns int) error {
	format := vector.Bit(isBinary)
	r.out.send(&pgproto3.CopyOutResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns)})
	return nil
}

func (r *results) CopyData(row []byte) error { return r.out.sendCopyData(row) }

// sendCopyData does without pgproto3's message, which would be an allocation for each row.
func (o *output) sendCopyData(row []byte) error {
	if len(row) > maxRowBytes {
		return rowTooLong()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.setBuffer(append(binary.BigEndian.AppendUint32(append(o.buffer, 'd'), uint32(lengthBytes+len(row))), row...))
	return o.failure()
}

func (r *results) EndCopy() error {
	r.out.send(&pgproto3.CopyDone{})
	return nil
}
