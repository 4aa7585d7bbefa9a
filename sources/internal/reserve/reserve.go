// Package reserve sets some disk space aside, in a placeholder file. Statements that free space must write a
// little first, and on a full disk they take that room from here.
package reserve

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/pail/pail/sources/internal/storage"
)

// FileName is that of the ballast, in the data directory.
const FileName = "reserve"

// step is how much the ballast grows or shrinks at a time. It is small, so that other writers can take little of it.
const step = 256 << 10

// Reserve is safe for concurrent use. A nil one holds nothing.
type Reserve struct {
	size int64
	// held changes under mu.
	held atomic.Int64

	mu   sync.Mutex
	file *os.File
}

// Open makes the reserve of a folder as large as the disk allows now, up to a size and to a quarter of the disk.
// It returns nil if that is nothing, or if not even an empty file can be made: a server must start without one.
func Open(folder string, size int64) *Reserve {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) == nil && disk.Blocks > 0 {
		size = min(size, int64(disk.Blocks/4*uint64(disk.Bsize)))
	}
	if size -= size % step; size <= 0 {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(folder, FileName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil
	}
	r := &Reserve{size: size, file: file}
	// A file that was restored from a backup may have holes, which hold no room.
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) == nil && stat.Blocks*512 >= stat.Size-step {
		r.held.Store(min(stat.Size, size))
	}
	_ = file.Truncate(r.held.Load())
	r.Refill()
	return r
}

// Refill takes back what was spent, as far as the disk allows. It costs nothing while the reserve is whole.
func (r *Reserve) Refill() {
	if r == nil || r.held.Load() == r.size || !r.mu.TryLock() {
		return
	}
	defer r.mu.Unlock()
	// Zeros would take no room on a file system that compresses.
	noise := make([]byte, step)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for held := r.held.Load(); held < r.size; held = r.held.Load() {
		n, err := r.file.WriteAt(noise[:min(step, r.size-held)], held)
		r.held.Add(int64(n))
		if err != nil {
			return
		}
	}
}

// Spend is a storage.MakeRoom that may use all of the reserve. It is for commits.
func (r *Reserve) Spend(write func() error) error { return r.spend(0, write) }

// SpendHalf is a storage.MakeRoom for the data files of a compaction, which must leave room for its commit.
func (r *Reserve) SpendHalf(write func() error) error { return r.spend(50, write) }

// spend shrinks the ballast until a write succeeds. It keeps a percentage of the reserve.
func (r *Reserve) spend(keptPercent int64, write func() error) error {
	err := write()
	if r == nil || !storage.IsFull(err) {
		return err
	}
	floor := r.size * keptPercent / 100
	r.mu.Lock()
	defer r.mu.Unlock()
	for storage.IsFull(err) && r.held.Load() > floor {
		left := max(r.held.Load()-step, floor)
		if failure := r.file.Truncate(left); failure != nil {
			return errors.Join(err, failure)
		}
		r.held.Store(left)
		err = write()
	}
	return err
}

// Close leaves the ballast for the next start.
func (r *Reserve) Close() error {
	if r == nil {
		return nil
	}
	return r.file.Close()
}
