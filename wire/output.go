package wire

import (
	"io"
	"strings"
	"sync"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	// flushBytes of messages are written without waiting for a Sync.
	flushBytes = 64 << 10
	// A buffer that a wide row has grown beyond keptBytes is dropped once it is written.
	keptBytes = 1 << 20
)

const (
	severityError engine.Severity = "ERROR"
	severityFatal engine.Severity = "FATAL"
)

// output is the writing side of a socket, and is safe for concurrent use.
// It remembers its first error, so callers need to check for one only before costly work.
type output struct {
	socket io.Writer
	// session gives the client's encoding. It is nil during start-up.
	session *engine.Session

	mu sync.Mutex
	// buffer holds whole messages only.
	buffer []byte
	err    error
}

func (o *output) send(m pgproto3.BackendMessage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	buffer, err := m.Encode(o.buffer)
	if err != nil {
		o.err = err
		return
	}
	o.setBuffer(buffer)
}

// sendBytes sends what pgproto3 has no message for.
func (o *output) sendBytes(data ...byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.setBuffer(append(o.buffer, data...))
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.write()
}

func (o *output) broken() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// setBuffer stores the buffer after messages were appended to it, and writes it if it is full. The caller holds the lock.
func (o *output) setBuffer(buffer []byte) {
	o.buffer = buffer
	if len(buffer) >= flushBytes {
		o.write()
	}
}

// write empties the buffer. The caller holds the lock.
func (o *output) write() {
	if o.err == nil && len(o.buffer) > 0 {
		_, o.err = o.socket.Write(o.buffer)
	}
	o.buffer = o.buffer[:0]
	if cap(o.buffer) > keptBytes {
		o.buffer = nil
	}
}

func (o *output) fail(severity engine.Severity, e *sqlerr.Error) {
	o.send(o.response(severity, e))
	o.flush()
}

func (o *output) notify(severity engine.Severity, e *sqlerr.Error) {
	o.send((*pgproto3.NoticeResponse)(o.response(severity, e)))
	o.flush()
}

func (o *output) response(severity engine.Severity, e *sqlerr.Error) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity:            string(severity),
		SeverityUnlocalized: string(severity),
		Code:                string(e.Code),
		Message:             o.toClientEncoding(e.Message),
		Detail:              o.toClientEncoding(e.Detail),
		Hint:                o.toClientEncoding(e.Hint),
		Position:            int32(e.Position),
		SchemaName:          o.toClientEncoding(e.Schema),
		TableName:           o.toClientEncoding(e.Table),
		ConstraintName:      o.toClientEncoding(e.Constraint),
	}
}

// printable makes text from a file or a client fit for a message, where a NUL would end the field early.
func printable(s string) string {
	const replacement = "\uFFFD"
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", replacement), replacement)
}
