// Package diskcache keeps what was read from object stores in a local folder, from one run to the next.
//
// It is only ever a shortcut. Whatever goes wrong with it, the bytes are fetched again, and no statement fails.
package diskcache

import (
	"container/list"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// Blocks wait for the disk in up to queuedWrites buffers of writeBytes.
	writeBytes   = 256 << 10
	queuedWrites = 64
	// A reader waits for a buffer unless writes have lately taken over slowWrite each, as the disk would then hold it back.
	// If none comes within stallPeriod, no reader waits until the disk has answered.
	slowWrite   = 2 * time.Millisecond
	stallPeriod = 500 * time.Millisecond
	// restPeriod is how long nothing is written after a failure.
	restPeriod = time.Minute
	// The cache leaves free a tenth of its disk, up to maxReserve, since commits and spills need the same one.
	maxReserve = 4 << 30
	// touchPeriod is how stale a file's time may be. It orders the files after a restart.
	touchPeriod = 10 * time.Minute
)

// Cache is a folder of segments, of which the least recently used are removed. The zero Cache is off.
// It is safe for concurrent use.
type Cache struct {
	folder string
	limit  int64

	// One goroutine does all the writing and removing. It closes finished once writes is closed and drained.
	writes   chan write
	finished chan struct{}
	buffers  sync.Pool
	room     *semaphore.Weighted
	slow     atomic.Bool
	// closing keeps writes open for those who send on it.
	closing sync.RWMutex
	closed  bool

	mu sync.Mutex
	// byUse has an *entry for each segment, the latest first.
	byUse  list.List
	byName map[string]*list.Element

	bytes, hits, misses, damaged, failures atomic.Int64
}

type entry struct {
	name    string
	bytes   int64
	touched time.Time
}

type write struct {
	to     *Copy
	block  int64
	buffer *[writeBytes]byte
	length int
}

// Usage is what a cache holds, and has done.
type Usage struct {
	// Bytes are on disk. HitBytes were read from there, and MissBytes from a store.
	Bytes, HitBytes, MissBytes int64
	// Damaged counts the reads that found a file damaged, and Failures the writes that failed.
	Damaged, Failures int64
}

// Start turns the cache on, before any other use, in a folder that this process alone has. It makes the folder when it first
// has something to keep. With a limit of 0 the cache stays off, and the folder is emptied.
func (c *Cache) Start(folder string, limit int64) {
	c.folder, c.limit, c.byName = folder, limit, map[string]*list.Element{}
	if limit <= 0 {
		c.load()
		return
	}
	c.writes, c.finished, c.room = make(chan write, queuedWrites), make(chan struct{}), semaphore.NewWeighted(queuedWrites)
	c.buffers.New = func() any { return new([writeBytes]byte) }
	go c.run()
}

// On reports whether the cache keeps anything. c may be nil.
func (c *Cache) On() bool { return c != nil && c.limit > 0 }

// Close finishes the writes that are waiting.
func (c *Cache) Close() {
	if !c.On() {
		return
	}
	c.closing.Lock()
	if !c.closed {
		c.closed = true
		close(c.writes)
	}
	c.closing.Unlock()
	<-c.finished
}

// Usage returns it as of now.
func (c *Cache) Usage() Usage {
	return Usage{c.bytes.Load(), c.hits.Load(), c.misses.Load(), c.damaged.Load(), c.failures.Load()}
}

func (c *Cache) enqueue(to *Copy, block int64, data []byte) {
	if !c.room.TryAcquire(1) {
		ctx, cancel := context.WithTimeout(context.Background(), stallPeriod)
		defer cancel()
		if c.slow.Load() || c.room.Acquire(ctx, 1) != nil {
			c.slow.Store(true)
			return
		}
	}
	buffer := c.buffers.Get().(*[writeBytes]byte)
	c.closing.RLock()
	defer c.closing.RUnlock()
	if !c.closed {
		c.writes <- write{to, block, buffer, copy(buffer[:], data)}
	}
}

func (c *Cache) run() {
	defer close(c.finished)
	c.load()
	const smoothing = 64
	var failed time.Time
	var usual time.Duration
	for w := range c.writes {
		start := time.Now()
		if time.Since(failed) > restPeriod && c.write(w) != nil {
			failed = time.Now()
			c.failures.Add(1)
		}
		c.buffers.Put(w.buffer)
		c.room.Release(1)
		// One long write counts for little, since it may only have been waiting for a core.
		usual += (min(time.Since(start), 8*slowWrite) - usual) / smoothing
		c.slow.Store(usual > slowWrite)
	}
}

// load finds the segments of earlier runs. It leaves any other file alone.
func (c *Cache) load() {
	listed, _ := os.ReadDir(c.folder) // it is absent until the first write
	var found []fs.FileInfo
	for _, item := range listed {
		if info, err := item.Info(); err == nil && segmentName.MatchString(item.Name()) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range found {
		c.record(info)
	}
	c.shrink(c.limit)
}

func (c *Cache) write(w write) error {
	room, err := c.allowance()
	if err != nil {
		return err
	}
	needed := int64(w.length) + 2*headerBytes // with what the file system rounds up
	c.shrink(room - needed)
	if room < needed {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(c.folder, w.to.name(w.block/segmentBlocks)), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	err = w.to.writeBlocks(file, w.block, w.buffer[:w.length])
	if info, statErr := file.Stat(); statErr == nil {
		c.record(info)
	}
	c.shrink(room) // not every file system has sparse files
	return errors.Join(err, file.Close())
}

// allowance returns how much the cache may hold now.
func (c *Cache) allowance() (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(c.folder, &disk)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(os.Mkdir(c.folder, 0o700), syscall.Statfs(c.folder, &disk))
	}
	unit := uint64(disk.Bsize)
	free, reserve := int64(min(disk.Bavail*unit, 1<<62)), int64(min(disk.Blocks*unit/10, maxReserve))
	return min(c.limit, c.bytes.Load()+free-reserve), err
}

// record notes the space that a segment takes, and makes it the latest used.
func (c *Cache) record(info fs.FileInfo) {
	const statBlockBytes = 512
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byName[info.Name()]; old != nil {
		c.bytes.Add(-c.byUse.Remove(old).(*entry).bytes)
	}
	e := &entry{info.Name(), info.Sys().(*syscall.Stat_t).Blocks * statBlockBytes, info.ModTime()}
	c.byName[e.name] = c.byUse.PushFront(e)
	c.bytes.Add(e.bytes)
}

func (c *Cache) touch(name string) {
	now, stale := time.Now(), false
	c.mu.Lock()
	if element := c.byName[name]; element != nil {
		c.byUse.MoveToFront(element)
		e := element.Value.(*entry)
		if stale = now.Sub(e.touched) > touchPeriod; stale {
			e.touched = now
		}
	}
	c.mu.Unlock()
	if stale {
		_ = os.Chtimes(filepath.Join(c.folder, name), now, now) // at worst, it is removed early
	}
}

// shrink removes segments until the rest fit. Those who have one open can still read it.
func (c *Cache) shrink(limit int64) {
	for c.bytes.Load() > max(limit, 0) {
		c.mu.Lock()
		e := c.byUse.Remove(c.byUse.Back()).(*entry)
		delete(c.byName, e.name)
		c.mu.Unlock()
		c.bytes.Add(-e.bytes)
		if err := os.Remove(filepath.Join(c.folder, e.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.failures.Add(1)
		}
	}
}
