package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// stagingName hides a folder from readers.
const stagingName = ".pail-copy"

// staging implements storage.Staging.
//
// A folder that is absent is written beside its place, and renamed into it. One that exists keeps its owner and rights,
// and may be a mount point, so its files are written in a hidden folder inside it.
type staging struct {
	path string
	// beside is the hidden name of the folder while it is not in its place.
	folder, beside string
	// locked is the directory that is to be the folder. The lock ends with the process, which tells a killed writer's
	// files from a live one's.
	locked *os.File
	// made are the folders above that were absent, innermost first.
	made []string
}

func newStaging(folder string) *staging {
	folder = resolve(folder)
	digest := sha256.Sum256([]byte(filepath.Base(folder))) // since the name itself may be too long to add to
	return &staging{folder: folder, beside: filepath.Join(filepath.Dir(folder), fmt.Sprintf("%s-%x", stagingName, digest[:8]))}
}

// Stage implements storage.Stager. It removes what a killed writer of the folder has left.
func (Store) Stage(_ context.Context, folder string) (storage.Staging, error) {
	s := newStaging(folder)
	claim := s.claimExisting
	if _, err := os.Lstat(s.folder); errors.Is(err, fs.ErrNotExist) {
		claim = s.claimAbsent
	}
	if err := claim(); err != nil {
		_ = s.locked.Close()
		return nil, storage.Failure("create", s.folder, err)
	}
	return s, nil
}

func (s *staging) claimAbsent() (err error) {
	s.path = s.beside
	for above := filepath.Dir(s.folder); ; above = filepath.Dir(above) {
		if _, err := os.Lstat(above); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		s.made = append(s.made, above)
	}
	if err := os.MkdirAll(s.path, 0o755); err != nil {
		return err
	}
	if s.locked, err = s.lock(s.path); err != nil {
		return err
	}
	left, err := s.locked.Readdirnames(0)
	return cmp.Or(err, removeEach(s.path, left))
}

func (s *staging) claimExisting() (err error) {
	if s.locked, err = s.lock(s.folder); err != nil {
		return err
	}
	names, err := s.locked.Readdirnames(0)
	if err != nil {
		return err
	}
	left, marker := leftBehind(names)
	if len(left)+len(marker) < len(names) {
		return storage.NotEmpty(s.folder)
	}
	if earlier, err := s.lock(s.beside); err == nil {
		_ = os.RemoveAll(s.beside)
		_ = earlier.Close()
	}
	if err := removeEach(s.folder, append(left, marker...)); err != nil {
		return err
	}
	s.path = filepath.Join(s.folder, stagingName)
	return os.Mkdir(s.path, 0o755)
}

// leftBehind picks the names that a killed writer made: its staging folder and, if it had begun to move files out of
// that, those files, their key=value folders and the marker that names their job.
func leftBehind(names []string) (left, marker []string) {
	job := ""
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, storage.UnfinishedMarker) }); i >= 0 {
		job, marker = strings.TrimPrefix(names[i], storage.UnfinishedMarker), names[i:i+1]
	}
	for _, name := range names {
		if name == stagingName || job != "" && (strings.Contains(name, job) || strings.Contains(name, "=")) && name != marker[0] {
			left = append(left, name)
		}
	}
	return left, marker
}

// removeEach stops at the first name that it cannot remove.
func removeEach(folder string, names []string) error {
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

// lock opens a directory, unless another writer has it.
func (s *staging) lock(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	// A file system that has no locks is still written to.
	busy := errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	// The last writer may have renamed the directory just before it gave up the lock.
	opened, _ := dir.Stat()
	if named, err := os.Stat(path); busy || err != nil || !os.SameFile(opened, named) {
		_ = dir.Close()
		return nil, sqlerr.New(storage.DuplicateFile, "another COPY is writing to folder %q", s.folder)
	}
	return dir, nil
}

func (s *staging) Folder() string { return s.path }

func (s *staging) Publish(_ context.Context, job string, names []string) error {
	if err := s.syncSubfolders(names); err != nil {
		return err
	}
	if s.path != s.beside {
		var entries []string
		for _, name := range names {
			entry, _, _ := strings.Cut(name, "/")
			entries = append(entries, entry)
		}
		return storage.Failure("write to", s.folder, s.moveUp(job, slices.Compact(entries)))
	}
	if err := s.finish(s.beside); err != nil {
		return storage.Failure("write to", s.folder, err)
	}
	if err := os.Rename(s.beside, s.folder); errors.Is(err, fs.ErrExist) {
		return storage.NotEmpty(s.folder)
	} else if err != nil {
		return storage.Failure("write to", s.folder, err)
	}
	s.path = ""
	return storage.Disk{}.SyncFolder(filepath.Dir(s.folder))
}

func (s *staging) syncSubfolders(names []string) (err error) {
	synced := map[string]bool{".": true}
	for _, name := range names {
		for folder := filepath.Dir(name); !synced[folder] && err == nil; folder = filepath.Dir(folder) {
			synced[folder], err = true, storage.Disk{}.SyncFolder(filepath.Join(s.path, folder))
		}
	}
	return err
}

func (s *staging) finish(folder string) error {
	return cmp.Or(os.WriteFile(filepath.Join(folder, storage.SuccessMarker), nil, 0o644), s.locked.Sync())
}

// moveUp moves files one by one, so it takes the folder out of sight meanwhile. Where that cannot be done, as with a
// mount point, it is the marker that keeps readers out.
func (s *staging) moveUp(job string, names []string) (err error) {
	folder := s.folder
	if os.Rename(s.folder, s.beside) == nil {
		folder = s.beside
		defer func() {
			err = cmp.Or(os.Rename(s.beside, s.folder), err, storage.Disk{}.SyncFolder(filepath.Dir(s.folder)))
		}()
	}
	marker := storage.UnfinishedMarker + job
	defer func() {
		if err != nil {
			_ = removeEach(folder, append(slices.Clip(names), marker, storage.SuccessMarker))
		}
	}()
	if err := cmp.Or(os.WriteFile(filepath.Join(folder, marker), nil, 0o644), s.locked.Sync()); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(folder, stagingName, name), filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	if err := s.locked.Sync(); err != nil {
		return err
	}
	if err := removeEach(folder, []string{stagingName, marker}); err != nil {
		return err
	}
	return s.finish(folder)
}

func (s *staging) Close() {
	_ = os.RemoveAll(s.path)
	for _, above := range s.made {
		_ = os.Remove(above) // which spares a folder that has files
	}
	s.path, s.made = "", nil
	_ = s.locked.Close()
}
