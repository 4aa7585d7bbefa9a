package text

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
)

// window slides over a source, and scans the records that it holds whole.
type window struct {
	source  *source
	stream  *stream
	scanner Scanner
	closer  string
	omitted []int64
	account table.Account

	// buffer has the text from the offset base on. That before scanned is done with.
	buffer  []byte
	base    int64
	scanned int
	final   bool
	// garbled says that the last record was, so that a missing closer is no news.
	garbled bool

	// text is what the records of the last batch are parts of. It begins at offset.
	text   string
	offset int64
}

func openWindow(s *source, d *Dialect, offset int64, account table.Account) (*window, error) {
	r, err := s.open(offset, account)
	if err != nil {
		return nil, err
	}
	w := &window{source: s, stream: r, scanner: d.NewScanner(), closer: d.Closer, omitted: d.omitted, account: account, base: offset}
	const likelyRatio = 8
	size := max(s.stored.Size-offset, 0) + 1
	if !s.seekable() {
		size = s.stored.Size*likelyRatio + 1 // a window of no size could never grow
	}
	if err = w.resize(int(min(size, s.windowSize))); err == nil {
		err = w.fill()
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *window) resize(size int) error {
	if err := w.account.Reserve(int64(size - cap(w.buffer))); err != nil {
		return err
	}
	w.buffer = append(make([]byte, 0, size), w.buffer...)
	return nil
}

// fill drops the text that is done with, and reads more.
func (w *window) fill() error {
	w.buffer, w.base, w.scanned = append(w.buffer[:0], w.buffer[w.scanned:]...), w.base+int64(w.scanned), 0
	if len(w.buffer) == cap(w.buffer) {
		if len(w.buffer) >= MaxRecord {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "file %q has a record of more than %d MiB after line %d",
				w.source.stored.Path, MaxRecord>>20, w.source.lineAt(w.base)).WithHint("A quote or a bracket may never be closed.")
		}
		if err := w.resize(min(2*cap(w.buffer), MaxRecord)); err != nil {
			return err
		}
	}
	for len(w.buffer) < cap(w.buffer) && !w.final {
		n, err := w.stream.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		if w.buffer, w.final = w.buffer[:len(w.buffer)+n], errors.Is(err, io.EOF); err != nil && !w.final {
			return err
		}
	}
	return nil
}

// seekOpening moves to where a record probably begins, if the window holds such a place.
func (w *window) seekOpening(opening string) bool {
	w.scanned = strings.Index(vector.Borrow(w.buffer), opening) + 1
	return opening != "" && w.scanned > 0
}

// next fills a batch, which it leaves empty at the end.
func (w *window) next(b *Batch) error {
	for {
		b.reset()
		w.text, w.offset = vector.Borrow(w.buffer[w.scanned:]), w.base+int64(w.scanned)
		if w.scanner.Scan(w.text, w.final, b); len(b.Records) == 0 && w.final && !w.garbled && !strings.Contains(w.text, w.closer) {
			b.AddFlawed(Record{To: len(w.text), Flaw: Garbled, Problem: "the file is cut short"})
		}
		if n := len(b.Records); n > 0 {
			w.scanned, w.garbled = w.scanned+b.Records[n-1].To, b.Records[n-1].Flaw == Garbled
			if w.omit(b); len(b.Records) > 0 {
				return nil
			}
			continue
		}
		if w.final {
			return nil
		}
		if err := w.fill(); err != nil {
			return err
		}
	}
}

// omit takes the records that are no rows out of a batch.
func (w *window) omit(b *Batch) {
	for i := len(b.Records) - 1; i >= 0 && len(w.omitted) > 0; i-- {
		if _, found := slices.BinarySearch(w.omitted, w.offset+int64(b.Records[i].From)); found {
			b.remove(i)
		}
	}
}

func (w *window) close() {
	w.account.Release(int64(cap(w.buffer)))
	w.stream.close()
}
