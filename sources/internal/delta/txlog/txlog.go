// Package txlog reads a Delta table's transaction log: it lists the commits and checkpoints, and replays their actions.
package txlog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// Folder is the name of the log within its table's folder.
const Folder = "_delta_log"

const (
	// MaxVectorBytes bounds a deletion vector.
	MaxVectorBytes = 256 << 20
	// maxActionBytes bounds a line of JSON.
	maxActionBytes = 64 << 20
	// maxStatisticsBytes bounds those of a file. Longer ones are ignored.
	maxStatisticsBytes = 1 << 20
	// maxReplayBytes bounds the memory of one replay's actions.
	maxReplayBytes = 4 << 30
)

// Log is where a table's log is. It is safe for concurrent use.
type Log struct {
	Store   storage.Store
	Allowed *storage.AllowList
	// Memory is what a replay counts against while it runs. It may be nil.
	Memory *memory.Pool
	// Parquet reads checkpoints.
	Parquet format.Format
	// Path is the log's own folder.
	Path string
}

// admit fails unless an entry of the log's folder may be read. The folder itself has been checked.
func (l *Log) admit(e storage.Entry) error {
	if e.Link || l.Allowed.DeniesName(e.Name()) {
		return l.Allowed.Check(l.Store, e.Path)
	}
	return nil
}

// stat finds a file that no listing has given. It asks nothing about one outside the allow list.
func (l *Log) stat(ctx context.Context, path string) (storage.Entry, error) {
	if err := l.Allowed.Check(l.Store, path); err != nil {
		return storage.Entry{}, err
	}
	return l.Store.Stat(ctx, path)
}

// budget is the memory that a replay has taken. It implements table.Account.
type budget struct {
	used atomic.Int64
	// account, if set, is charged too.
	account *memory.Account
}

func (b *budget) Reserve(bytes int64) error {
	if b.used.Add(bytes) > maxReplayBytes {
		b.used.Add(-bytes)
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the actions of a Delta log take more than %d GiB", maxReplayBytes>>30)
	}
	if b.account == nil {
		return nil
	}
	err := b.account.Reserve(bytes)
	if err != nil {
		b.used.Add(-bytes)
	}
	return err
}

func (b *budget) Release(bytes int64) {
	b.used.Add(-bytes)
	if b.account != nil {
		// The files of the state that the replay began from were never charged here.
		b.account.Release(min(bytes, b.account.Used()))
	}
}

func (*budget) Fetched(int64) {}

// read returns the actions of a commit, or of a part of a checkpoint.
func (l *Log) read(ctx context.Context, e storage.Entry, isJSON bool, b *budget) (*actions, error) {
	if err := l.admit(e); err != nil {
		return nil, err
	}
	a, read := &actions{source: e.Path, budget: b}, l.readParquet
	if isJSON {
		read = l.readJSON
	}
	if err := read(ctx, e.File, a); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, format.Blame(e.Path, err)
	}
	return a, nil
}

func (l *Log) readJSON(ctx context.Context, stored storage.File, a *actions) error {
	if stored.Size == 0 {
		return errors.New("it is empty")
	}
	handle, err := l.Store.Open(ctx, stored)
	if err != nil {
		return err
	}
	defer handle.Close()
	lines := bufio.NewScanner(format.NewSection(handle, stored, 0, stored.Size, format.Unmetered{}))
	lines.Buffer(make([]byte, min(stored.Size+1, bufio.MaxScanTokenSize)), maxActionBytes)
	for lines.Scan() && ctx.Err() == nil {
		// After a read has failed, the scanner still gives the piece of a line that it has.
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 && lines.Err() == nil {
			if err := a.parse(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("an action is longer than %d MiB", maxActionBytes>>20)
	}
	return lines.Err()
}
