package managed

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
)

// These bounds keep the cost of a commit from growing with the number of earlier ones.
const (
	// recentDocuments stay for other programs, which may have just read the hint.
	recentDocuments = 10
	// smallManifests, each of fewer than fullManifest files, are merged into one.
	smallManifests = 16
	fullManifest   = 1000
)

// saving is a table's next version, before any of it is written.
type saving struct {
	state
	// metadataFolder is where its manifests go, as the metadata spells that.
	metadataFolder string
	// added are the paths of its new data and delete files. outputs are its new manifests, and then their list.
	added   []string
	outputs []output
}

type output struct {
	path string
	data []byte
}

func nextVersion(old *state) (*saving, error) {
	s := &saving{state: *old, metadataFolder: metadataFolderOf(&old.folder, old.document.Definition)}
	s.document = new(*old.document)
	s.document.Updated = max(time.Now().UnixMilli(), old.document.Updated+1)
	return s, s.addSnapshot()
}

// Prepare does the slow part of a Save, which can run before the commit lock is taken.
func (w *Txn) Prepare(ctx context.Context, t *Table) error {
	const manyDeletes = 1 << 14 // fewer are quick to write, and the commit of another may yet change them
	s, err := w.load(t)
	if err != nil {
		return err
	}
	entries, err := w.storeDeletes(ctx, t, s, manyDeletes)
	if err != nil {
		return err
	}
	return w.sync(ctx, &s.folder, entries)
}

// sync makes those of some files durable that the transaction has written, and that are not yet.
func (w *Txn) sync(ctx context.Context, folder *iceberg.Folder, entries []metadata.Entry) error {
	const syncsAtOnce = 8
	var paths []string
	for _, e := range entries {
		if e.FileSequence == unsaved && !e.InMemory() && w.takeUnsynced(folder.Rebase(e.Path)) {
			paths = append(paths, folder.Rebase(e.Path))
		}
	}
	return parallel.Try(ctx, syncsAtOnce, len(paths), func(_ context.Context, i int) error { return w.disk.SyncFile(paths[i]) })
}

// Save writes a changed table's next version, durably. No other commit may run until the catalog records it, or Cleanup has run.
func (w *Txn) Save(t *Table) (*Table, error) {
	loaded, err := w.load(t)
	if err != nil {
		return nil, err
	}
	if t.HasMisfits() {
		return nil, sqlerr.Internal("some values do not fit the columns of the table in %q", t.Folder)
	}
	ctx, old := context.Background(), *loaded
	if err := w.makeFolders(t, &old); err != nil {
		return nil, err
	}
	if t.Version == 0 && t.Location() == "" {
		w.claim(old.folder.Path).needed = true
	}
	if old.entries, err = w.storeDeletes(ctx, t, &old, 0); err != nil {
		return nil, err
	}
	if err := w.sync(ctx, &old.folder, old.entries); err != nil {
		return nil, err
	}
	s, err := nextVersion(&old)
	if err != nil {
		return nil, err
	}
	if err := w.writeSnapshot(s); err != nil {
		return nil, err
	}
	s.version++
	if s.rowsChanged {
		s.written = s.version
	}
	if err := w.writeDocument(s); err != nil {
		return nil, err
	}
	w.publishMoves(s.moves)
	if s.sweep != nil {
		w.swept = append(w.swept, swept{s.sweep, &s.state})
	}
	s.unsavedWork = unsavedWork{}
	saved := newTable(t.Folder, s.state)
	saved.Changed, saved.fresh = false, true
	return saved, nil
}

func (w *Txn) writeDocument(s *saving) error {
	if archived := s.trimHistory(); archived != nil {
		if err := replaceJSON(w, &s.state, s.archivePath(archived[len(archived)-1].Sequence), &archive{Snapshots: archived}); err != nil {
			return err
		}
	}
	if err := replaceJSON(w, &s.state, s.metadataPath(documentName(s.version)), s.document); err != nil {
		return err
	}
	return w.syncFolder(&s.state, iceberg.MetadataFolder)
}

func replaceJSON[T *archive | *metadata.Table](w *Txn, s *state, path string, content T) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return w.put(s, path, data, w.disk.Replace)
}

// finishCommit follows the commit of a version.
func (w *Txn) finishCommit(t *Table) {
	s, _ := w.load(t) // Save has given it its state
	s.writeVersionHint(w.disk, t.Version)
	_ = w.lists.set(t.Folder, metadata.Memory(s.entries)) // if a query has just taken the room, the next commit counts them
	if t.Version > recentDocuments {
		w.outdated = append(w.outdated, s.metadataPath(documentName(t.Version-recentDocuments)))
	}
}

func (w *Txn) writeSnapshot(s *saving) error {
	if len(s.outputs) == 0 {
		return nil
	}
	w.keep(s.added)
	if err := w.syncFolder(&s.state, dataFolder); err != nil {
		return err
	}
	for _, o := range s.outputs {
		if err := w.put(&s.state, o.path, o.data, w.disk.WriteFile); err != nil {
			return err
		}
	}
	return nil
}

// addOutput adds a file that the metadata knows by a path.
func (s *saving) addOutput(known string, data []byte) {
	s.outputs = append(s.outputs, output{s.folder.Rebase(known), data})
}

func (s *saving) newPath(prefix string) string { return manifestPath(s.metadataFolder, prefix) }

// manifestPath must give names like those of other writers, since some stores take no others in a table's folder.
func manifestPath(folder, prefix string) string {
	return folder + "/" + prefix + uuid.NewString() + ".avro"
}

// group is the files that one new manifest gets.
type group struct {
	specID  int
	deletes bool
}

func groupOf(e metadata.Entry) group { return group{e.SpecID, e.Content != metadata.Data} }

// addSnapshot adds one if the files have changed.
func (s *saving) addSnapshot() error {
	d := s.document
	snapshot := &metadata.Snapshot{
		ID: 1 + rand.Int64N(math.MaxInt64-1), ParentID: d.SnapshotID, Sequence: d.LastSequence + 1, Millis: d.Updated, SchemaID: new(d.SchemaID),
	}
	var added []metadata.Entry
	alive := make(map[*metadata.File]bool, len(s.entries))
	s.entries = slices.Clone(s.entries)
	for i := range s.entries {
		e := &s.entries[i]
		alive[e.File] = true
		if e.FileSequence == unsaved {
			e.SnapshotID, e.Sequence, e.FileSequence = snapshot.ID, min(e.Sequence, snapshot.Sequence), snapshot.Sequence
			added, s.added = append(added, *e), append(s.added, s.folder.Rebase(e.Path))
		}
	}
	carried, removed := s.reopenManifests(alive)
	if len(added)+len(removed) == 0 {
		return nil
	}
	if err := s.addManifests(snapshot, append(carried, added...), removed); err != nil {
		return err
	}
	snapshot.ManifestList, snapshot.Summary = s.newPath(fmt.Sprint("snap-", snapshot.ID, "-1-")), s.summarize(added, removed)
	list, err := metadata.EncodeList(snapshot, s.manifests)
	if err != nil {
		return err
	}
	d.LastSequence, d.SnapshotID = snapshot.Sequence, &snapshot.ID
	d.Snapshots = append(slices.Clip(d.Snapshots), *snapshot)
	d.Log = append(slices.Clip(d.Log), metadata.LogEntry{SnapshotID: snapshot.ID, Millis: snapshot.Millis})
	d.Refs = map[string]metadata.Ref{metadata.MainBranch: {SnapshotID: snapshot.ID, Type: "branch"}}
	s.addOutput(snapshot.ManifestList, list)
	return nil
}

// reopenManifests drops those that have lost files or are to be merged, and returns their files. If no file has changed, it drops none.
func (s *saving) reopenManifests(alive map[*metadata.File]bool) (carried, removed []metadata.Entry) {
	isDead := func(e metadata.Entry) bool { return !alive[e.File] }
	small, listed, lost := 0, 0, false
	for _, m := range s.manifests {
		listed, lost = listed+len(m.Entries), lost || slices.ContainsFunc(m.Entries, isDead)
		if len(m.Entries) < fullManifest {
			small++
		}
	}
	if !lost && listed == len(alive) {
		return nil, nil
	}
	s.manifests = slices.DeleteFunc(slices.Clone(s.manifests), func(m *metadata.Manifest) bool {
		merged := len(m.Entries) == 0 || len(m.Entries) < fullManifest && (small >= smallManifests || !s.rowsChanged)
		if !merged && !slices.ContainsFunc(m.Entries, isDead) {
			return false
		}
		for _, e := range m.Entries {
			if isDead(e) {
				removed = append(removed, e)
			} else {
				carried = append(carried, e)
			}
		}
		return true
	})
	return carried, removed
}

func (s *saving) addManifests(snapshot *metadata.Snapshot, live, removed []metadata.Entry) error {
	var groups []group
	for _, e := range slices.Concat(live, removed) {
		if !slices.Contains(groups, groupOf(e)) {
			groups = append(groups, groupOf(e))
		}
	}
	for _, g := range groups {
		within := func(entries []metadata.Entry) []metadata.Entry {
			return slices.DeleteFunc(slices.Clone(entries), func(e metadata.Entry) bool { return groupOf(e) != g })
		}
		m, data, err := s.document.NewManifest(s.newPath(""), snapshot, within(live), within(removed))
		if err != nil {
			return err
		}
		s.addOutput(m.Path(), data)
		s.manifests = append(s.manifests, m)
	}
	return nil
}

func (s *saving) summarize(added, removed []metadata.Entry) map[string]string {
	summary := map[string]string{}
	// Iceberg has two words for a change: one for data, and one for the rest.
	count := func(entries []metadata.Entry, ofData, ofRest string) (rows int64) {
		dataFiles, records, deleteFiles, size := ofData+"-data-files", ofData+"-records", ofRest+"-delete-files", ofRest+"-files-size"
		deletes := map[metadata.Content]string{metadata.PositionDeletes: ofRest + "-position-deletes", metadata.EqualityDeletes: ofRest + "-equality-deletes"}
		totals := map[string]int64{dataFiles: 0, records: 0, deleteFiles: 0, size: 0}
		for _, name := range deletes {
			totals[name] = 0
		}
		for _, e := range entries {
			totals[size] += e.Bytes
			if e.Content == metadata.Data {
				totals[dataFiles], totals[records] = totals[dataFiles]+1, totals[records]+e.Rows
			} else {
				totals[deleteFiles]++
				totals[deletes[e.Content]] += e.Rows
			}
		}
		for name, total := range totals {
			summary[name] = strconv.FormatInt(total, 10)
		}
		return totals[records]
	}
	addedRows := count(added, "added", "added")
	count(removed, "deleted", "removed")
	count(s.entries, "total", "total")
	switch {
	case !s.rowsChanged:
		summary["operation"] = "replace"
	case addedRows == 0 && !s.rolledBack:
		summary["operation"] = "delete"
	case len(removed) == 0 && summary["added-delete-files"] == "0" && !s.rolledBack:
		summary["operation"] = "append"
	default:
		summary["operation"] = "overwrite"
	}
	return summary
}
