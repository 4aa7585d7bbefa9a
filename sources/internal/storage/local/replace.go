package local

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// replacement implements storage.Staging for a folder that has files. The new one is written beside it, and the two are exchanged.
type replacement struct {
	*staging
	// old is the locked directory that is to be replaced.
	old *os.File
}

// StageReplacement implements storage.Stager.
func (s Store) StageReplacement(ctx context.Context, folder string) (storage.Staging, error) {
	plain, err := s.Stage(ctx, folder)
	if !sqlerr.Is(err, storage.DuplicateFile) {
		return plain, err
	}
	r := replacement{staging: newStaging(folder)}
	if r.old, err = r.lock(r.folder); err == nil {
		err = r.claim()
	}
	if err != nil {
		_, _ = r.old.Close(), r.locked.Close()
		return nil, storage.Failure("overwrite", r.folder, err)
	}
	return r, nil
}

func (r replacement) claim() error {
	info, err := r.old.Stat()
	if err := cmp.Or(err, r.checkReplaceable()); err != nil {
		return err
	}
	if err := r.claimAbsent(); err != nil {
		return err
	}
	return os.Chmod(r.beside, info.Mode())
}

func (r replacement) checkReplaceable() error {
	return filepath.WalkDir(r.folder, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == r.folder:
			return err
		case d.Name() == stagingName && d.IsDir():
			return filepath.SkipDir
		}
		return storage.CheckReplaceable(r.folder, path, d.IsDir())
	})
}

// Publish leaves the old folder under the hidden name, for Close to remove.
func (r replacement) Publish(_ context.Context, _ string, names []string) error {
	if err := cmp.Or(r.checkReplaceable(), r.syncSubfolders(names), r.finish(r.beside)); err != nil {
		return storage.Failure("write to", r.folder, err)
	}
	if err := exchange(r.beside, r.folder); err != nil {
		return sqlerr.Unsupported("overwriting folder %q, which cannot be exchanged with another in one step,", r.folder).
			WithDetail("The system answered: %v.", err).WithHint("A mount point cannot be, nor a folder on most network file systems.")
	}
	return storage.Disk{}.SyncFolder(filepath.Dir(r.folder))
}

func (r replacement) Close() {
	r.staging.Close()
	_ = r.old.Close()
}
