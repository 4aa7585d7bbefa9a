package storage

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
)

const outputBufferBytes = 64 << 10

// Disk changes local files in steps that are each durable. The zero Disk is ready.
type Disk struct {
	// Fault, if set, is asked before each step, and fails it by returning an error.
	Fault func(step, path string) error
	// Private lets only their owner read the files.
	Private bool
	// MakeRoom, if set, runs each step that a full disk may refuse.
	MakeRoom MakeRoom
}

// MakeRoom runs a write. While that fails for a full disk, it may free some room and run it again.
type MakeRoom func(write func() error) error

func (d Disk) step(name, path string, do func() error) error {
	if d.Fault != nil {
		if err := d.Fault(name, path); err != nil {
			return Failure(name, path, err)
		}
	}
	return Failure(name, path, do())
}

// growingStep is a step that takes room, and can be tried again. A sync cannot: once it fails, the kernel may drop the pages.
func (d Disk) growingStep(name, path string, do func() error) error {
	if d.MakeRoom == nil {
		return d.step(name, path, do)
	}
	return d.step(name, path, func() error { return d.MakeRoom(do) })
}

// Output is a file that is being written.
type Output struct {
	*bufio.Writer
	raw rawOutput
}

type rawOutput struct {
	disk Disk
	file *os.File
	size int64
}

func (r *rawOutput) Write(p []byte) (n int, err error) {
	err = r.disk.growingStep("write", r.file.Name(), func() error {
		written, err := r.file.Write(p[n:])
		n += written
		return err
	})
	r.size += int64(n)
	return n, err
}

// Create begins a file, in place of any that has its name.
func (d Disk) Create(path string) (*Output, error) {
	if d.Private {
		_ = os.Remove(path) // which would keep its mode
	}
	return d.open(path, os.O_TRUNC)
}

func (d Disk) open(path string, flag int) (*Output, error) {
	o := &Output{raw: rawOutput{disk: d}}
	o.Writer = bufio.NewWriterSize(&o.raw, outputBufferBytes)
	return o, d.growingStep("create", path, func() (err error) {
		mode := os.FileMode(0o644)
		if d.Private {
			mode = 0o600
		}
		o.raw.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
		return err
	})
}

// Size counts the bytes written so far.
func (o *Output) Size() int64 { return o.raw.size + int64(o.Buffered()) }

// Finish makes the file's content durable, though not yet its name, and closes it.
func (o *Output) Finish() error {
	defer o.Abandon()
	if err := o.Flush(); err != nil {
		return err
	}
	return o.raw.disk.step("sync", o.raw.file.Name(), o.raw.file.Sync)
}

// Abandon closes the file as it is. It may be called again.
func (o *Output) Abandon() { _ = o.raw.file.Close() }

// WriteFile writes a whole file, whose name is durable once its folder is synced.
func (d Disk) WriteFile(path string, data []byte) error {
	o, err := d.Create(path)
	if err != nil {
		return err
	}
	_, _ = o.Write(data) // Finish reports a failure
	return o.Finish()
}

// Append adds to the end of a file, durably. A new file's name is durable once its folder is synced.
func (d Disk) Append(path string, data []byte) error {
	o, err := d.open(path, os.O_APPEND)
	if err != nil {
		return err
	}
	_, _ = o.Write(data) // Finish reports a failure
	return o.Finish()
}

// PendingSuffix ends the name of a file that is yet to replace another.
const PendingSuffix = ".new"

// Replace is WriteFile, but no reader, and no crash, finds a part of the file.
func (d Disk) Replace(path string, data []byte) error {
	err := d.WriteFile(path+PendingSuffix, data)
	if err == nil {
		err = d.growingStep("rename", path, func() error { return os.Rename(path+PendingSuffix, path) })
	}
	if err != nil {
		_ = os.Remove(path + PendingSuffix)
	}
	return err
}

// SyncFolder makes the names in a folder durable.
func (d Disk) SyncFolder(path string) error { return d.sync("sync folder", path) }

// SyncFile makes the content of a file durable that was closed without Finish.
func (d Disk) SyncFile(path string) error { return d.sync("sync", path) }

func (d Disk) sync(step, path string) error {
	return d.step(step, path, func() error {
		opened, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(opened.Sync(), opened.Close())
	})
}

// MakeFolder makes a folder, and any above it, durably. It may exist.
func (d Disk) MakeFolder(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		if err := d.MakeFolder(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if err := d.growingStep("create folder", path, func() error { return os.MkdirAll(path, 0o777) }); err != nil {
		return err
	}
	return d.SyncFolder(filepath.Dir(path))
}

// Remove removes a file, or a folder with all in it. It may be absent.
func (d Disk) Remove(path string) error {
	return d.step("remove", path, func() error { return os.RemoveAll(path) })
}
