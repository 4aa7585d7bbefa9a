package history

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

// Entry is one statement that has ended.
type Entry struct {
	Started  time.Time
	Duration time.Duration
	// UserKey tells the user from any other that has had its name. Client is empty if there is no address.
	User, UserKey, Client, Application string
	Query, SQLState                    string

	Rows, ScannedBytes, Merges, Declines, ShufflesSkipped int64

	// ID numbers the statements of a data directory in the order in which they began.
	ID int64
	// Routine is set for a quick and successful statement of the kinds that clients send unasked: SET, BEGIN, SELECT 1,
	// and queries of the system catalog.
	Routine bool
	// Cached is set if the result cache gave its rows.
	Cached bool
	// Advisable is set for a successful query of local tables that no policy filtered and no view had pre-aggregated.
	// SearchPath, as JoinPath gives it, and TimeZone then say what its names and times meant.
	Advisable            bool
	SearchPath, TimeZone string
	// Unsaved is the report of an entry that is not yet in a file, or is nil. savedReport is its JSON afterwards.
	Unsaved     *Report
	savedReport string
}

// JoinPath makes one text of the schemas of a search path. No name has a zero byte.
func JoinPath(schemas []string) string { return strings.Join(schemas, "\x00") }

// SplitPath undoes JoinPath.
func SplitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == 0 })
}

// Failed reports whether the statement ended in an error.
func (e *Entry) Failed() bool { return e.SQLState != string(sqlerr.SuccessfulCompletion) }

func (e *Entry) texts() []*string {
	return []*string{&e.User, &e.UserKey, &e.Client, &e.Application, &e.Query, &e.SQLState}
}

func (e *Entry) laterTexts() []*string { return []*string{&e.savedReport, &e.SearchPath, &e.TimeZone} }

func (e *Entry) flags() []*bool { return []*bool{&e.Routine, &e.Cached, &e.Advisable} }

func (e *Entry) numbers() []*int64 {
	return []*int64{(*int64)(&e.Duration), &e.Rows, &e.ScannedBytes, &e.Merges, &e.Declines, &e.ShufflesSkipped}
}

// A file is a row of records. Each has the length and the CRC-32 of its body, in four bytes each, and then the body: the
// start in microseconds and the numbers as varints, and the texts with their lengths. The ID, the flags and the
// later texts follow those, and are missing from older records. Later releases may add to its end.
const headerBytes = 8

func (e *Entry) appendTo(data []byte) []byte {
	start := len(data)
	data = binary.AppendVarint(append(data, make([]byte, headerBytes)...), e.Started.UnixMicro())
	for _, n := range e.numbers() {
		data = binary.AppendVarint(data, *n)
	}
	data = appendTexts(data, e.texts())
	var flags int64
	for bit, flag := range e.flags() {
		if *flag {
			flags |= 1 << bit
		}
	}
	data = appendTexts(binary.AppendVarint(binary.AppendVarint(data, e.ID), flags), e.laterTexts())
	body := data[start+headerBytes:]
	binary.LittleEndian.PutUint32(data[start:], uint32(len(body)))
	binary.LittleEndian.PutUint32(data[start+4:], crc32.ChecksumIEEE(body))
	return data
}

func appendTexts(data []byte, texts []*string) []byte {
	for _, text := range texts {
		data = append(binary.AppendVarint(data, int64(len(*text))), *text...)
	}
	return data
}

// decode reads the first record, and returns its length. That is 0 at the end, and at a record that a crash has torn.
func (e *Entry) decode(data []byte) int {
	if len(data) < headerBytes {
		return 0
	}
	length := int(binary.LittleEndian.Uint32(data))
	if length == 0 || length > len(data)-headerBytes {
		return 0
	}
	body := data[headerBytes:][:length]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(data[4:]) {
		return 0
	}
	number := func() int64 {
		n, size := binary.Varint(body)
		body = body[max(size, 0):]
		return n
	}
	e.Started = time.UnixMicro(number())
	for _, n := range e.numbers() {
		*n = number()
	}
	readTexts := func(texts []*string) {
		for _, text := range texts {
			size := max(number(), 0)
			size = min(size, int64(len(body)))
			*text, body = string(body[:size]), body[size:]
		}
	}
	readTexts(e.texts())
	e.ID = cmp.Or(number(), e.Started.UnixMicro())
	flags := number()
	for bit, flag := range e.flags() {
		*flag = flags>>bit&1 != 0
	}
	readTexts(e.laterTexts())
	return headerBytes + length
}
