// Package history keeps the latest statements that have run, in files of a bounded size. A statement only adds its
// entry to a queue, which another goroutine writes.
package history

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// MaxQueryBytes is where an entry's SQL is cut.
	MaxQueryBytes = 32 << 10
	// A file is closed at maxFileBytes, or at a share of the limit, so that dropping the oldest drops little.
	maxFileBytes = 1 << 20
	leastFiles   = 8
	// The queue is written after writeDelay, or at wakeBytes. At maxQueuedBytes, statements wait for that.
	writeDelay     = time.Second
	wakeBytes      = 256 << 10
	maxQueuedBytes = 8 << 20
	// usualEntryBytes is about the size of one, besides its SQL and its report.
	usualEntryBytes  = 200
	usualReportBytes = 8 << 10
	filePrefix       = "history-"
	// The plan of a statement that takes slowStatement is always kept. Those of quicker ones are kept at a rate of one
	// in each planInterval, with bursts of planBurst, so that they neither slow a busy server nor crowd out older entries.
	slowStatement = 100 * time.Millisecond
	planInterval  = 50 * time.Millisecond
	planBurst     = 1000
)

// Config says where and how much to keep.
type Config struct {
	// Folder gets the files. If it is empty, they are kept in memory.
	Folder string
	// Limit is the most bytes of all files together.
	Limit int64
	// Redact returns SQL without its secrets.
	Redact func(sql string) string
	Logger *slog.Logger
}

// Log is a server's history. It is safe for concurrent use. A nil Log keeps nothing.
type Log struct {
	Config

	mutex       sync.Mutex
	queue       []Entry
	queuedBytes int
	timer       *time.Timer
	// plansPaid is the time by which the plans that have been kept are within their rate.
	plansPaid time.Time

	// writing guards the rest, and is taken before mutex.
	writing sync.Mutex
	// segments are oldest first. Entries go to the last, whose file is open unless that has failed.
	segments []Segment
	file     *os.File
	spare    []Entry
	buffer   []byte
	failing  bool
	closed   bool
}

// Segment is the entries of one file, up to some time.
type Segment struct {
	number, bytes int64
	// Either path or data is set.
	path string
	data []byte
}

// Open continues the history in a folder. With a limit of 0 it returns nil, and leaves any files as they are.
func Open(config Config) (*Log, error) {
	if config.Limit == 0 {
		return nil, nil
	}
	l := &Log{Config: config}
	var entries []fs.DirEntry
	if config.Folder != "" {
		var err error
		if entries, err = os.ReadDir(config.Folder); err != nil {
			return nil, err
		}
	}
	for _, e := range entries { // in the order of their names, and so of their numbers
		digits, ours := strings.CutPrefix(e.Name(), filePrefix)
		number, numberErr := strconv.ParseInt(digits, 10, 64)
		if info, err := e.Info(); ours && numberErr == nil && err == nil {
			l.segments = append(l.segments, Segment{number: number, bytes: info.Size(), path: filepath.Join(config.Folder, e.Name())})
		}
	}
	l.trim(0)
	l.reopen()
	l.timer = time.AfterFunc(writeDelay, l.flush)
	return l, nil
}

// reopen goes on with the last file, after its last whole record. If that fails, the next entry begins another.
func (l *Log) reopen() {
	if len(l.segments) == 0 {
		return
	}
	last := &l.segments[len(l.segments)-1]
	data, err := os.ReadFile(last.path)
	rest := data
	for size := 1; size > 0; rest = rest[size:] {
		size = new(Entry).decode(rest)
	}
	if whole := int64(len(data) - len(rest)); err == nil && os.Truncate(last.path, whole) == nil {
		last.bytes = whole
		l.file, _ = os.OpenFile(last.path, os.O_WRONLY|os.O_APPEND, 0)
	}
}

// Add queues an entry. It waits only if the disk has fallen far behind.
func (l *Log) Add(e *Entry) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	before := l.queuedBytes
	l.queue, l.queuedBytes = append(l.queue, *e), before+usualEntryBytes+len(e.Query)
	if e.Unsaved != nil {
		l.queuedBytes += usualReportBytes
	}
	queued := l.queuedBytes
	if before < wakeBytes && queued >= wakeBytes {
		l.timer.Reset(0)
	} else if before == 0 {
		l.timer.Reset(writeDelay)
	}
	if l.mutex.Unlock(); queued > maxQueuedBytes {
		l.flush()
	}
}

// WantsPlan reports whether to describe the plan of a statement that has just ended.
func (l *Log) WantsPlan(e *Entry) bool {
	if l == nil || e.Duration >= slowStatement {
		return l != nil
	}
	now := e.Started.Add(e.Duration)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	owed := max(l.plansPaid.Sub(now), 0)
	if owed >= planBurst*planInterval {
		return false
	}
	l.plansPaid = now.Add(owed + planInterval)
	return true
}

// flush writes the queue.
func (l *Log) flush() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mutex.Lock()
	entries := l.queue
	l.queue, l.queuedBytes = l.spare, 0
	l.mutex.Unlock()
	for i := 0; i < len(entries) && !l.closed; {
		data := l.buffer[:0]
		for room := l.room(); i < len(entries) && (len(data) == 0 || int64(len(data)) < room); i++ {
			e := &entries[i]
			e.Redact(l.Redact)
			if longest := int(min(MaxQueryBytes, l.fileBytes())); len(e.Query) > longest {
				e.Query = strings.ToValidUTF8(e.Query[:longest], "")
			}
			e.saveReport(int(l.fileBytes()))
			data = e.appendTo(data)
		}
		err := l.write(data)
		if err != nil && !l.failing {
			l.Logger.Warn("cannot write the query history", "error", err)
		}
		l.buffer, l.failing = data, err != nil
	}
	clear(entries)
	l.spare = entries[:0]
}

func (l *Log) fileBytes() int64 { return min(maxFileBytes, l.Limit/leastFiles) }

// needsFile reports whether the next entry must begin one.
func (l *Log) needsFile() bool {
	return len(l.segments) == 0 || l.segments[len(l.segments)-1].bytes >= l.fileBytes() || l.Folder != "" && l.file == nil
}

// room is the bytes after which the file of the next entry is full.
func (l *Log) room() int64 {
	if l.needsFile() {
		return l.fileBytes()
	}
	return l.fileBytes() - l.segments[len(l.segments)-1].bytes
}

// write adds whole records to the last file.
func (l *Log) write(data []byte) error {
	l.trim(int64(len(data)))
	if l.needsFile() {
		if err := l.beginFile(); err != nil {
			return err
		}
	}
	last := &l.segments[len(l.segments)-1]
	if l.Folder == "" {
		last.data = append(last.data, data...)
	} else if _, err := l.file.Write(data); err != nil { // as on a full disk
		return errors.Join(err, l.file.Truncate(last.bytes))
	}
	last.bytes += int64(len(data))
	return nil
}

func (l *Log) beginFile() (err error) {
	next := Segment{number: 1}
	if len(l.segments) > 0 {
		next.number += l.segments[len(l.segments)-1].number
	}
	if l.Folder != "" {
		_ = l.file.Close() // it may be nil
		next.path = filepath.Join(l.Folder, fmt.Sprintf("%s%012d", filePrefix, next.number))
		if l.file, err = os.OpenFile(next.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
	}
	l.segments = append(l.segments, next)
	return nil
}

// trim drops the oldest files, until so many more bytes fit within the limit.
func (l *Log) trim(more int64) {
	for _, s := range l.segments {
		more += s.bytes
	}
	for ; len(l.segments) > 0 && more > l.Limit; l.segments = slices.Delete(l.segments, 0, 1) {
		if more -= l.segments[0].bytes; l.Folder != "" {
			_ = os.Remove(l.segments[0].path)
		}
	}
}

// Segments returns all that has been added, oldest first.
func (l *Log) Segments() []Segment {
	if l == nil {
		return nil
	}
	l.flush()
	l.writing.Lock()
	defer l.writing.Unlock()
	return slices.Clone(l.segments)
}

// Close writes what is queued. Later entries are dropped.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	l.flush()
	l.writing.Lock()
	defer l.writing.Unlock()
	file := l.file
	if l.file, l.closed = nil, true; file == nil {
		return nil
	}
	return file.Close()
}

// Estimate is about the number of its entries.
func (s Segment) Estimate() int { return int(s.bytes/usualEntryBytes) + 1 }

// Entries yields the segment's entries in order. Each is valid only until the next. A file that has been dropped
// meanwhile has none.
func (s Segment) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		data := s.data
		if s.path != "" {
			data, _ = os.ReadFile(s.path)
		}
		var e Entry
		for data = data[:min(int64(len(data)), s.bytes)]; ; {
			size := e.decode(data)
			if size == 0 || !yield(&e) {
				return
			}
			data = data[size:]
		}
	}
}
