package wire

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// BeginCopyIn implements engine.CopyReader.
func (r *results) BeginCopyIn(ctx context.Context, isBinary bool, columns int) io.Reader {
	format := vector.Bit(isBinary)
	r.out.send(&pgproto3.CopyInResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns)})
	r.out.flush()
	r.in.unwatch()
	return &copyStream{ctx: ctx, in: r.in}
}

// copyStream is the content of a client's CopyData messages.
type copyStream struct {
	ctx  context.Context
	in   *input
	rest []byte
	// err is set once the stream has ended.
	err error
}

// Read implements io.Reader.
func (s *copyStream) Read(p []byte) (int, error) {
	for len(s.rest) == 0 && s.err == nil {
		s.rest, s.err = s.next()
	}
	if len(s.rest) == 0 {
		return 0, s.err
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *copyStream) next() ([]byte, error) {
	if s.in.reader.Buffered() == 0 {
		s.await()
	}
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	switch kind, body, err := s.in.message(); {
	case err != nil:
		s.in.hangUp() // the next message can no longer be found
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "could not receive COPY data from client: %v", err)
	case kind == copyDataMessage:
		return body, nil
	case kind == copyDoneMessage:
		return nil, io.EOF
	case kind == copyFailMessage:
		return nil, sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", printable(string(bytes.TrimSuffix(body, []byte{0}))))
	case kind == flushMessage, kind == syncMessage:
		return nil, nil // a driver may send these before it knows that the statement is a COPY
	default:
		s.in.hangUp()
		return nil, violation("unexpected message type 0x%02X during COPY from stdin", kind)
	}
}

// await waits for the first byte of a message, or for the statement to be stopped.
func (s *copyStream) await() {
	woken := make(chan struct{})
	stop := context.AfterFunc(s.ctx, func() {
		s.in.setDeadline(time.Now())
		close(woken)
	})
	_, _ = s.in.reader.Peek(1) // reading the message meets a failure again
	if !stop() {
		<-woken
		s.in.setDeadline(time.Time{})
	}
}
