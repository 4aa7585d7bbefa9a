// Package spill keeps batches in files, for the operators and temporary tables whose rows do not fit in memory.
package spill

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/pail/pail/internal/sqlerr"
)

// Folder is where a server's spill files go.
type Folder struct {
	// Path is the system's temporary folder if it is empty.
	Path string
	// Count is told of all bytes written.
	Count func(bytes int64)
}

// Clear removes what a crash left. The system's temporary folder is not ours to clear.
func (f Folder) Clear() error {
	if f.Path == "" {
		return nil
	}
	return failure(os.RemoveAll(f.Path))
}

// File holds blocks, and exists on disk from its first one until Close. It is safe for concurrent use.
type File struct {
	folder Folder
	mutex  sync.Mutex
	disk   *os.File
	size   int64
}

// NewFile returns an empty file.
func (f Folder) NewFile() *File { return &File{folder: f} }

// Size is the bytes that have been written.
func (f *File) Size() int64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.size
}

// allot returns the place for so many more bytes.
func (f *File) allot(bytes int) (offset int64, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.disk == nil {
		if err := f.create(); err != nil {
			return 0, err
		}
	}
	offset, f.size = f.size, f.size+int64(bytes)
	return offset, nil
}

// create unlinks the file at once, so that its space comes back however the process ends.
func (f *File) create() (err error) {
	if f.folder.Path != "" {
		if err := os.MkdirAll(f.folder.Path, 0o700); err != nil {
			return err
		}
	}
	if f.disk, err = os.CreateTemp(f.folder.Path, "pail-spill-"); err != nil {
		return err
	}
	return os.Remove(f.disk.Name())
}

func (f *File) write(data []byte) (offset int64, err error) {
	if offset, err = f.allot(len(data)); err == nil {
		_, err = f.disk.WriteAt(data, offset)
	}
	if err == nil {
		f.folder.Count(int64(len(data)))
	}
	return offset, failure(err)
}

// Close gives the file's space back. Nothing may use it meanwhile.
func (f *File) Close() {
	if f.disk != nil {
		_ = f.disk.Close()
		f.disk = nil
	}
}

func failure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return sqlerr.New(sqlerr.DiskFull, "could not write to a spill file: no space left on device").
			WithHint("Free some space in the data directory, or raise --memory-limit.")
	}
	return sqlerr.New(sqlerr.IOError, "could not use a spill file: %v", err)
}
