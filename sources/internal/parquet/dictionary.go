package parquet

import (
	"bytes"
	"errors"
	"unsafe"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/parquet/page"
)

var errBadCode = errors.New("a value is missing from its dictionary")

// dictionary is a chunk's dictionary page, decoded when a data page first needs it.
type dictionary struct {
	header page.Header
	loaded bool
	// Numbers are in a reused vector. Strings are handed out, and so have memory of their own.
	numbers vector.Vector
	strings *vector.Dictionary

	account  table.Account
	reserved int64
}

func (d *dictionary) reset(account table.Account) {
	if d.reserved > 0 {
		d.account.Release(d.reserved)
	}
	*d = dictionary{numbers: d.numbers, account: account}
}

func (d *dictionary) load(pages *page.Reader, l *leaf) error {
	if d.loaded {
		return nil
	}
	if d.header.Kind != page.Dictionary || l.stored == storedBool {
		return errors.New("a column lacks its dictionary")
	}
	body, err := pages.Load(&d.header)
	if err != nil {
		return err
	}
	count := d.header.Count
	if count > len(body) {
		return page.ErrShort
	}
	size := int64(len(body)) + int64(count)*int64(unsafe.Sizeof(""))
	if err := d.account.Reserve(size); err != nil {
		return err
	}
	d.loaded, d.reserved = true, size
	if l.storage() != types.AsString {
		d.numbers.Reset(l.storage(), count)
		_, err = l.decodePlain(&d.numbers, 0, count, body)
		return err
	}
	entries := vector.Vector{Strings: make([]string, count)}
	d.strings = &vector.Dictionary{Values: entries.Strings}
	_, err = l.decodePlain(&entries, 0, count, bytes.Clone(body))
	return err
}

// lookUp sets out[i] to the entry of codes[i].
func lookUp[T any](out, entries []T, codes []uint32) error {
	out = out[:len(codes)]
	for ; len(codes) >= 4 && len(out) >= 4; codes, out = codes[4:], out[4:] {
		a, b, c, d, n := uint(codes[0]), uint(codes[1]), uint(codes[2]), uint(codes[3]), uint(len(entries))
		if a >= n || b >= n || c >= n || d >= n {
			return errBadCode
		}
		out[0], out[1], out[2], out[3] = entries[a], entries[b], entries[c], entries[d]
	}
	return lookUpRows(out, entries, codes, vector.All(len(codes)))
}

func lookUpRows[T any](out, entries []T, codes []uint32, rows vector.Selection) error {
	for _, i := range rows {
		code := uint(codes[i])
		if code >= uint(len(entries)) {
			return errBadCode
		}
		out[i] = entries[code]
	}
	return nil
}

// checkCodes fails if a code is not below size.
func checkCodes(codes []uint32, size int) error {
	n := uint32(size)
	for ; len(codes) >= 4; codes = codes[4:] {
		if codes[0] >= n || codes[1] >= n || codes[2] >= n || codes[3] >= n {
			return errBadCode
		}
	}
	for _, code := range codes {
		if code >= n {
			return errBadCode
		}
	}
	return nil
}
