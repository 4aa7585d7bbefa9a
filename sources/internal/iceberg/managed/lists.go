package managed

import (
	"context"
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// listsPart is the part of the memory limit that writes may fill with lists of files. Queries count on the rest.
const listsPart = 2

// fileLists counts the memory of the tables' lists of files. A list is read when its table is first used, and stays until that is dropped.
// The versions of a table share their files, so only the latest is counted.
type fileLists struct {
	// account is nil if the tables are only copied.
	account *memory.Account

	mu       sync.Mutex
	byFolder map[string]int64
}

// set fails with 53200, and changes nothing, if there is no room.
func (l *fileLists) set(folder string, bytes int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.account == nil {
		return nil
	}
	if l.account.Reserve(bytes-l.byFolder[folder]) != nil {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("There is no room for the list of files of the table in %q, which takes about %d bytes.", folder, bytes).
			WithHint("Raise --memory-limit.")
	}
	if l.byFolder[folder] = bytes; bytes == 0 {
		delete(l.byFolder, folder)
	}
	return nil
}

func (l *fileLists) forget(folder string) { _ = l.set(folder, 0) } // giving memory back never fails

// checkRoom fails if so many more bytes would take the lists past their part of the limit.
func (l *fileLists) checkRoom(table string, bytes int64) error {
	if l.account == nil || l.account.Used()+bytes <= l.account.Limit()/listsPart {
		return nil
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
		WithDetail("With the new files of table %q, the tables' lists of files would take over half of the limit of %d bytes.", table, l.account.Limit()).
		WithHint("Write fewer partitions, run VACUUM, or raise --memory-limit.")
}

// readFiles is readManifests for a table of the warehouse. It reserves an estimate first, so that a list that cannot fit is never read.
func (w *Warehouse) readFiles(ctx context.Context, folder string, s *state) (err error) {
	if s.manifests, err = s.folder.List(ctx, s.document.Current()); err != nil {
		return err
	}
	if err := w.lists.set(folder, s.document.EstimateMemory(s.manifests)); err != nil {
		return err
	}
	if s.entries, err = s.folder.Read(ctx, s.manifests); err != nil {
		return err
	}
	return w.lists.set(folder, metadata.Memory(s.entries))
}

// chargeFile counts a file that the target has written, until the transaction ends. The caller holds the target's mutex.
func (t *Target) chargeFile(f *metadata.File) error {
	if t.unsavedBytes == 0 {
		for _, e := range t.state.entries {
			if e.FileSequence == unsaved {
				t.unsavedBytes += e.Memory()
			}
		}
	}
	t.unsavedBytes += f.Memory()
	// Compactions and deletes are how a user makes a list shorter, so they may go past the lists' part.
	if f.Content == metadata.Data && !t.change.keepsRows {
		if err := t.txn.lists.checkRoom(t.change.name, t.unsavedBytes); err != nil {
			return err
		}
	}
	return t.txn.unsaved.raise(t.state.folder.Path+"/"+dataFolder, t.unsavedBytes)
}
