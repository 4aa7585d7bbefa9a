package wire

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	inputBufferBytes = 16 << 10
	// watchDelay is how long a statement runs, at least, before a goroutine starts to watch for the client disconnecting.
	watchDelay = 50 * time.Millisecond
)

// input is the reading side of a socket. Only interrupt may be called from other goroutines.
type input struct {
	socket net.Conn
	// secure is set once reader reads through TLS.
	secure *tls.Conn
	// certificate is the one that secure has offered.
	certificate *tls.Certificate
	reader      *bufio.Reader

	hangUp  func()
	watched chan struct{}

	mu          sync.Mutex
	interrupted bool
	// One timer ticks for as long as statements keep running, since setting a timer for each would wake another thread each time.
	// A statement that is still running at its second tick gets a goroutine that reads ahead.
	ticking, watching, noticed, reading bool
}

// newInput returns an input that calls hangUp if the client leaves while it is watched.
func newInput(socket net.Conn, hangUp func()) *input {
	return &input{socket: socket, reader: bufio.NewReaderSize(socket, inputBufferBytes), hangUp: hangUp, watched: make(chan struct{}, 1)}
}

// next returns n bytes, which last until the next use of in.
func (in *input) next(n int) ([]byte, error) {
	if n > in.reader.Size() {
		// The buffer grows as bytes arrive, so a length that is only declared costs nothing.
		var large bytes.Buffer
		_, err := io.CopyN(&large, in.reader, int64(n))
		return large.Bytes(), err
	}
	data, err := in.reader.Peek(n)
	if err != nil {
		return nil, err
	}
	_, err = in.reader.Discard(n)
	return data, err
}

// syncIsNext reports whether the next message, other than a Flush, is a Sync. Clients send all the messages up to a Sync
// together, so it waits only briefly for one to arrive.
func (in *input) syncIsNext() bool {
	const wait, headBytes = 20 * time.Millisecond, 1 + lengthBytes
	for at := 0; ; at += headBytes {
		if in.reader.Buffered() <= at {
			in.setDeadline(time.Now().Add(wait))
			_, err := in.reader.Peek(at + 1)
			in.setDeadline(time.Time{})
			if err != nil {
				return false
			}
		}
		if ahead, _ := in.reader.Peek(at + 1); ahead[at] != flushMessage {
			return ahead[at] == syncMessage
		}
	}
}

// setDeadline takes the zero time for none. It does not undo an interrupt.
func (in *input) setDeadline(t time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.interrupted {
		_ = in.socket.SetReadDeadline(t)
	}
}

// interrupt fails the present and every later read from the socket.
func (in *input) interrupt() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.interrupted = true
	_ = in.socket.SetReadDeadline(time.Now())
}

// watch starts to check whether the client has disconnected. Nothing may be read until unwatch.
func (in *input) watch() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.watching, in.noticed = true, false; !in.ticking {
		in.ticking = true
		time.AfterFunc(watchDelay, in.tick)
	}
}

func (in *input) tick() {
	in.mu.Lock()
	in.reading, in.ticking = in.watching && in.noticed, in.watching && !in.noticed
	reading := in.reading
	if in.noticed = true; in.ticking {
		time.AfterFunc(watchDelay, in.tick)
	}
	in.mu.Unlock()
	if reading {
		in.readAhead()
	}
}

func (in *input) unwatch() {
	in.mu.Lock()
	reading := in.reading
	in.watching, in.reading = false, false
	in.mu.Unlock()
	if reading {
		in.setDeadline(time.Now())
		<-in.watched
		in.setDeadline(time.Time{})
	}
}

// readAhead reads past any pipelined messages, to the end of the stream or of the buffer.
func (in *input) readAhead() {
	var err error
	for err == nil {
		_, err = in.reader.Peek(in.reader.Buffered() + 1)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
		in.hangUp()
	}
	in.watched <- struct{}{}
}
