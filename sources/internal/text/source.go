package text

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

type compression uint8

const (
	uncompressed compression = iota
	gzipped
	zstandard
	bzipped
)

const (
	// maxZstdWindow is what "zstd --long" uses.
	maxZstdWindow = 128 << 20
	inputBuffer   = 128 << 10
	headSize      = 256
)

// source is a file as UTF-8. Offsets count bytes of that text.
type source struct {
	// opener serves one description or one read. A source that is kept has none.
	opener      func() (storage.Handle, error)
	stored      storage.File
	compression compression
	// encoding is nil if the file is only presumed to be UTF-8.
	encoding   encoding.Encoding
	windowSize int64
}

// detect finds the file's compression and encoding from its first bytes. A byte order mark outranks the stated encoding.
func (s *source) detect(stated encoding.Encoding) error {
	head, err := s.head(headSize)
	if err != nil {
		return err
	}
	if s.compression = compressionOf(head); s.compression != uncompressed {
		if head, err = s.head(headSize); err != nil {
			return err
		}
	}
	if kind := binaryKind(head); kind != "" {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "file %q is not text, but %s", s.stored.Path, kind)
	}
	s.encoding = cmp.Or(markedEncoding(head), stated, apparentEncoding(head))
	return nil
}

// Head returns a file's first bytes, which for text are decompressed and UTF-8.
func Head(ctx context.Context, system storage.System, stored storage.File) ([]byte, error) {
	s := source{opener: func() (storage.Handle, error) { return system.Open(ctx, stored) }, stored: stored}
	if err := s.detect(nil); storage.Interrupted(err) {
		return nil, err
	} else if err != nil {
		s.compression, s.encoding = uncompressed, nil
	}
	return s.head(headSize)
}

var bzip2Magic = regexp.MustCompile(`^BZh[1-9]1AY&SY`)

func compressionOf(head []byte) compression {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzipped
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")):
		return zstandard
	case bzip2Magic.Match(head):
		return bzipped
	}
	return uncompressed
}

// binaryKind names a file that is often mistaken for text.
func binaryKind(head []byte) string {
	for magic, kind := range map[string]string{
		"PAR1\x15":         "Parquet",
		"Obj\x01":          "Avro",
		"PK\x03\x04":       "a zip archive or a spreadsheet's workbook",
		"\xd0\xcf\x11\xe0": "a spreadsheet's workbook",
		"\xfd7zXZ":         "compressed with xz, which is not supported",
		"\x04\x22\x4d\x18": "compressed with LZ4, which is not supported",
		"\xff\x06\x00\x00": "compressed with Snappy, which is not supported",
	} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return kind
		}
	}
	return ""
}

func (s *source) transcoded() bool { return s.encoding != nil && s.encoding != unicode.UTF8 }

// seekable reports whether offsets are the file's own.
func (s *source) seekable() bool { return s.compression == uncompressed && !s.transcoded() }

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
	zstd   *zstd.Decoder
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
	if err = r.decompress(s.compression); err == nil {
		if s.transcoded() {
			r.text = s.encoding.NewDecoder().Reader(r.text)
		}
		_, err = io.CopyN(io.Discard, r.text, offset)
	}
	if err != nil {
		r.close()
		return nil, r.blame(err)
	}
	return r, nil
}

func (r *stream) decompress(c compression) (err error) {
	switch c {
	case gzipped:
		r.text, err = gzip.NewReader(r.text)
	case zstandard:
		r.zstd, err = zstd.NewReader(r.text, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		r.text = r.zstd
	case bzipped:
		r.text = bzip2.NewReader(r.text)
	case uncompressed:
	}
	return err
}

// Read implements io.Reader.
func (r *stream) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.blame(err)
	}
	return n, err
}

func (r *stream) blame(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](cmp.Or(storage.Cause(r.handle), err)); ok {
		return e
	}
	return sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", r.path, err)
}

func (r *stream) close() {
	if r.zstd != nil {
		r.zstd.Close()
	}
	_ = r.handle.Close()
}
