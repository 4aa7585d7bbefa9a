package wire

import (
	"encoding/binary"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/internal/sqlerr"
)

// The kinds of message that a client sends after start-up.
const (
	bindMessage         = 'B'
	closeMessage        = 'C'
	copyDataMessage     = 'd'
	copyDoneMessage     = 'c'
	copyFailMessage     = 'f'
	describeMessage     = 'D'
	executeMessage      = 'E'
	flushMessage        = 'H'
	functionCallMessage = 'F'
	parseMessage        = 'P'
	queryMessage        = 'Q'
	syncMessage         = 'S'
	terminateMessage    = 'X'
)

const (
	lengthBytes = 4
	// maxLargeMessage bounds the messages that carry SQL or values, and maxSmallMessage all others.
	maxLargeMessage = 64 << 20
	maxSmallMessage = 10_000
)

// message reads a message's kind and its body, which lasts until the next use of in.
// pgproto3's Backend does not do this, because it allocates whatever length a client declares.
func (in *input) message() (kind byte, body []byte, err error) {
	header, err := in.next(1 + lengthBytes)
	if err != nil {
		return 0, nil, err
	}
	kind, length := header[0], int(int32(binary.BigEndian.Uint32(header[1:])))
	switch limit := lengthLimit(kind); {
	case limit == 0:
		return 0, nil, violation("invalid frontend message type %d", kind)
	case length < lengthBytes:
		return 0, nil, violation("invalid message length")
	case length > limit:
		return 0, nil, violation("message of %d bytes is longer than the limit of %d", length, limit)
	}
	body, err = in.next(length - lengthBytes)
	return kind, body, err
}

// lengthLimit is 0 for an unknown kind.
func lengthLimit(kind byte) int {
	switch kind {
	case queryMessage, parseMessage, bindMessage, functionCallMessage, copyDataMessage:
		return maxLargeMessage
	case closeMessage, describeMessage, executeMessage, flushMessage, syncMessage, terminateMessage, copyDoneMessage, copyFailMessage:
		return maxSmallMessage
	default:
		return 0
	}
}

func decode(kind byte, body []byte) (pgproto3.FrontendMessage, error) {
	var m pgproto3.FrontendMessage
	switch kind {
	case queryMessage:
		m = &pgproto3.Query{}
	case parseMessage:
		m = &pgproto3.Parse{}
	case bindMessage:
		m = &pgproto3.Bind{}
	case describeMessage:
		m = &pgproto3.Describe{}
	case executeMessage:
		m = &pgproto3.Execute{}
	case closeMessage:
		m = &pgproto3.Close{}
	case syncMessage:
		m = &pgproto3.Sync{}
	case flushMessage:
		m = &pgproto3.Flush{}
	case functionCallMessage:
		return nil, sqlerr.Unsupported("the FunctionCall message")
	default:
		// What is left of a COPY may trail behind the error that ended it, and is ignored.
		return &pgproto3.CopyDone{}, nil
	}
	if !decodes(m, body) {
		return nil, violation("invalid message format")
	}
	return m, nil
}

// decodes reports whether a body is well-formed. pgproto3 panics on some that are not, such as an empty Query.
func decodes(m pgproto3.Message, body []byte) (ok bool) {
	defer func() { _ = recover() }()
	return m.Decode(body) == nil
}
