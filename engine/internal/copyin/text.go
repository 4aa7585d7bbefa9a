package copyin

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/statement"
)

const endMarker = `\.`

// readLine appends a line, with its end, to raw. It is false at the end of the stream.
func (r *Reader) readLine() (bool, error) {
	for start := len(r.raw); ; {
		piece, err := r.in.ReadSlice('\n')
		switch r.raw = append(r.raw, piece...); {
		case len(r.raw) > maxRowBytes:
			return false, r.malformed("a row is longer than the limit of %d bytes", maxRowBytes)
		case errors.Is(err, io.EOF):
			return len(r.raw) > start, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err == nil, err
		}
	}
}

// contentEnd is where raw's last line ends, before its newline.
func (r *Reader) contentEnd() int {
	return len(bytes.TrimSuffix(bytes.TrimSuffix(r.raw, []byte("\n")), []byte("\r")))
}

func (r *Reader) readTextRow() error {
	r.raw, r.text, r.fields = r.raw[:0], r.text[:0], r.fields[:0]
	more, err := r.readLine()
	if r.ended = !more || string(r.raw[:r.contentEnd()]) == endMarker; r.ended {
		return err
	}
	if r.Format == statement.CSVCopy {
		return r.splitCSV()
	}
	return r.splitText()
}

func (r *Reader) splitText() error {
	rawFrom, from, end := 0, 0, r.contentEnd()
	for i := 0; ; i++ {
		switch {
		case i >= end || r.raw[i] == r.Delimiter:
			r.fields = append(r.fields, field{from, len(r.text), string(r.raw[rawFrom:min(i, end)]) == r.Null})
			if rawFrom, from = i+1, len(r.text); i >= end {
				return nil
			}
		case r.raw[i] == '\r':
			return r.malformed("literal carriage return found in data")
		case r.raw[i] != '\\':
			r.text = append(r.text, r.raw[i])
		case i+1 == len(r.raw): // a backslash at the very end stands for nothing
		default:
			if r.raw[i+1] == '\n' { // the row goes on in the next line
				if _, err := r.readLine(); err != nil {
					return err
				}
				end = max(r.contentEnd(), i+2)
			}
			b, length := unescape(r.raw[i+1:])
			r.text, i = append(r.text, b), i+length
		}
	}
}

// unescape returns the byte that what follows a backslash stands for, and how long that is.
func unescape(s []byte) (byte, int) {
	number := func(from, most, base int) (value uint64, length int) {
		for length = min(most, len(s)-from); length > 0; length-- {
			if value, err := strconv.ParseUint(string(s[from:from+length]), base, 16); err == nil {
				return value, length
			}
		}
		return 0, 0
	}
	if i := strings.IndexByte("bfnrtv", s[0]); i >= 0 {
		return "\b\f\n\r\t\v"[i], 1
	}
	if '0' <= s[0] && s[0] <= '7' {
		value, length := number(0, 3, 8)
		return byte(value), length
	}
	if s[0] == 'x' {
		if value, length := number(1, 2, 16); length > 0 {
			return byte(value), 1 + length
		}
	}
	return s[0], 1
}

func (r *Reader) splitCSV() error {
	from, quoted, inQuotes, end := 0, false, false, r.contentEnd()
	for i := 0; ; i++ {
		if inQuotes && i == len(r.raw) {
			if more, err := r.readLine(); err != nil {
				return err
			} else if !more {
				return r.malformed("unterminated CSV quoted field")
			}
			end = r.contentEnd()
		}
		switch {
		case !inQuotes && (i >= end || r.raw[i] == r.Delimiter):
			r.fields = append(r.fields, field{from, len(r.text), r.isNull(len(r.fields), r.text[from:], quoted)})
			if from, quoted = len(r.text), false; i >= end {
				return nil
			}
		case inQuotes && r.raw[i] == r.Escape && i+1 < len(r.raw) && (r.raw[i+1] == r.Quote || r.raw[i+1] == r.Escape):
			i++
			r.text = append(r.text, r.raw[i])
		case r.raw[i] == r.Quote:
			quoted, inQuotes = true, !inQuotes
		case !inQuotes && r.raw[i] == '\r':
			return r.malformed("unquoted carriage return found in data")
		default:
			r.text = append(r.text, r.raw[i])
		}
	}
}

func (r *Reader) isNull(column int, text []byte, quoted bool) bool {
	if column >= len(r.columns) || string(text) != r.Null {
		return false
	}
	return quoted && r.ForceNull[column] || !quoted && !r.ForceNotNull[column]
}
