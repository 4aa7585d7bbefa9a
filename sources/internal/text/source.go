package text

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	inputBuffer = 128 << 10
	headSize    = 512
)

// source is a file as UTF-8. Offsets count bytes of that text.
type source struct {
	// opener serves one description or one read. A source that is kept has none.
	opener func() (storage.Handle, error)
	stored storage.File
	// container is nil if the file is not packed.
	container  *container
	charset    charset.Charset
	windowSize int64
}

// detect finds the file's container and encoding from its first bytes.
func (s *source) detect(o *Options) error {
	head, err := s.head(headSize)
	if err != nil {
		return err
	}
	for magic, name := range map[string]string{"PAR1\x15": "Parquet", "Obj\x01": "Avro"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return sqlerr.New(sqlerr.BadCopyFileFormat, "file %q is not text, but %s", s.stored.Path, name)
		}
	}
	if s.container = containerOf(s.stored.Path, head); s.container != nil {
		if s.container.open == nil {
			return unsupported(s.stored.Path, "in the format "+s.container.name)
		}
		if head, err = s.head(headSize); err != nil {
			return err
		}
		if inner := containerOf("", head); inner != nil {
			return unsupported(s.stored.Path, inner.name+" inside "+s.container.name)
		}
	}
	s.charset = encodingOf(head, o)
	return nil
}

// Head returns a file's first bytes, which for text are unpacked and UTF-8.
func Head(ctx context.Context, system storage.Store, stored storage.File, o Options) ([]byte, error) {
	s := source{opener: func() (storage.Handle, error) { return system.Open(ctx, stored) }, stored: stored}
	if err := s.detect(&o); storage.Interrupted(err) || sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		return nil, err
	} else if err != nil {
		s.container = nil
	}
	return s.head(headSize)
}

// seekable reports whether offsets are the file's own.
func (s *source) seekable() bool { return s.container == nil && !s.charset.Converts() }

// head returns up to size bytes.
func (s *source) head(size int) ([]byte, error) {
	r, err := s.open(0, format.Unmetered{})
	if err != nil {
		return nil, err
	}
	defer r.close()
	return io.ReadAll(io.LimitReader(r, int64(size)))
}

// lineAt returns the number of the line that holds an offset. Only errors need it, so reads count no lines.
func (s *source) lineAt(offset int64) int64 {
	feeds, returns := 0, 0
	if r, err := s.open(0, format.Unmetered{}); err == nil {
		defer r.close()
		before, buffer := io.LimitReader(r, offset), make([]byte, min(offset+1, inputBuffer))
		for err == nil {
			var n int
			n, err = before.Read(buffer)
			feeds, returns = feeds+bytes.Count(buffer[:n], []byte("\n")), returns+bytes.Count(buffer[:n], []byte("\r"))
		}
	}
	return int64(cmp.Or(feeds, returns)) + 1
}

// stream reads a source's text. Its errors name the file.
type stream struct {
	path   string
	handle storage.Handle
	text   io.Reader
	// unpacker is nil unless it must be closed.
	unpacker io.Closer
}

func (s *source) open(offset int64, account table.Account) (*stream, error) {
	handle, err := s.opener()
	if err != nil {
		return nil, err
	}
	r := &stream{path: s.stored.Path, handle: handle}
	if s.seekable() {
		r.text = format.NewSection(handle, s.stored, offset, s.stored.Size, account)
		return r, nil
	}
	r.text = bufio.NewReaderSize(format.NewSection(handle, s.stored, 0, s.stored.Size, account), int(min(s.stored.Size, inputBuffer)))
	if s.container != nil {
		r.text, err = s.container.open(packed{r.text, io.NewSectionReader(metered{handle, account}, 0, s.stored.Size)})
	}
	if err == nil {
		if r.unpacker, _ = r.text.(io.Closer); s.charset.Converts() {
			r.text = s.charset.NewDecoder().Reader(r.text)
		}
		_, err = io.CopyN(io.Discard, r.text, offset)
	}
	if err != nil {
		r.close()
		return nil, r.fileError(err)
	}
	return r, nil
}

// metered counts the bytes that are read from anywhere in a file.
type metered struct {
	file    io.ReaderAt
	account table.Account
}

// ReadAt implements io.ReaderAt.
func (m metered) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	m.account.Fetched(int64(n))
	return n, err
}

// Read implements io.Reader.
func (r *stream) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.fileError(err)
	}
	return n, err
}

func (r *stream) fileError(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](cmp.Or(storage.Cause(r.handle), err)); ok {
		return e
	}
	if what, ok := errors.AsType[unsupportedError](err); ok {
		return unsupported(r.path, string(what))
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrUnknownDictionary) {
		return unsupported(r.path, "compressed with a zstd dictionary, or a window of more than 128 MiB")
	}
	return sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", r.path, err)
}

func (r *stream) close() {
	if r.unpacker != nil {
		_ = r.unpacker.Close()
	}
	_ = r.handle.Close()
}
