package managed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// Iceberg's metadata, and its position deletes, name files by their whole paths. pail reads a table that has been moved all the
// same, but other engines do not. A transplant writes those files anew, for every snapshot, with the paths of the new place.

// transplant is that of one table.
type transplant struct {
	txn      *Txn
	from, to *state
	deletes  *Target
	// files and manifests are those that it has made, by their old paths.
	files     map[string]*metadata.File
	manifests map[string]*metadata.Manifest
}

// Copy gives the transaction's warehouse a table of another one, with its history. A table that has a location there has none here.
// The result is saved, and the files that it needs stay however the transaction ends.
func (w *Txn) Copy(ctx context.Context, name string, source *Warehouse, t *Table) (*Table, error) {
	from, err := source.load(t)
	if err != nil {
		return nil, err
	}
	folder := t.Folder
	if isLocation(folder) {
		folder = entryName(name, from.document.UUID)
	}
	copied, err := w.transplant(ctx, from, folder, from.version)
	if err != nil {
		return nil, err
	}
	s, _ := copied.state.Peek()
	return copied, w.disk.Replace(s.metadataPath(iceberg.HintFile), []byte(strconv.Itoa(s.version)))
}

// Adopt returns the next version of a table whose folder has been moved, saved as Copy's result is. Its data files stay as they are.
func (w *Txn) Adopt(ctx context.Context, t *Table) (*Table, error) {
	from, err := w.load(t)
	if err != nil {
		return nil, err
	}
	return w.transplant(ctx, from, t.Folder, from.version+1)
}

// HasMoved reports whether a table is no longer at the location that its options have recorded.
func (w *Warehouse) HasMoved(t *Table, recorded string) bool {
	folder, err := w.folderOf(t.Folder)
	return err == nil && folder.Path != recorded
}

func (w *Txn) transplant(ctx context.Context, from *state, folder string, version int) (_ *Table, err error) {
	to := &state{version: version, document: new(*from.document)}
	if to.folder, err = w.folderOf(folder); err != nil {
		return nil, err
	}
	to.folder.Origin = originOf(to.folder.Path)
	to.document.Location = to.folder.Origin
	// An archive is replaced where it lies, so what it names must not be removed after a failure.
	defer w.take(func(path string, _ *made) bool { return strings.HasPrefix(path, to.folder.Path+"/") })
	if err := w.makeSubfolders(to); err != nil {
		return nil, err
	}
	p := &transplant{
		txn: w, from: from, to: to, deletes: w.newTarget("", &Table{Version: version}, to, statement.Deleting),
		files: map[string]*metadata.File{}, manifests: map[string]*metadata.Manifest{},
	}
	if to.document.Snapshots, err = p.snapshots(ctx, from.document.Snapshots); err != nil {
		return nil, err
	}
	for a, err := range from.archives(ctx) {
		moved := &archive{}
		if err == nil {
			moved.Snapshots, err = p.snapshots(ctx, a.Snapshots)
		}
		if err == nil {
			err = replaceJSON(w, to, to.metadataPath(path.Base(a.path)), moved)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(replaceJSON(w, to, to.metadataPath(documentName(version)), to.document), w.syncFolder(to, iceberg.MetadataFolder)); err != nil {
		return nil, err
	}
	if err := w.readFiles(ctx, folder, to); err != nil {
		return nil, err
	}
	shareDeletes(to.entries)
	saved := newTable(folder, *to)
	saved.Changed, saved.fresh = false, true
	return saved, nil
}

// snapshots returns some as they are at the new place, once all their files are durable.
func (p *transplant) snapshots(ctx context.Context, old []metadata.Snapshot) ([]metadata.Snapshot, error) {
	moved := slices.Clone(old)
	for i := range moved {
		manifests, err := p.from.folder.List(ctx, &old[i])
		for k := 0; k < len(manifests) && err == nil; k++ {
			manifests[k], err = p.manifest(ctx, manifests[k])
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		moved[i].ManifestList = p.newPath(fmt.Sprint("snap-", moved[i].ID, "-1-"))
		list, err := metadata.EncodeList(&moved[i], slices.DeleteFunc(manifests, func(m *metadata.Manifest) bool { return m == nil }))
		if err == nil {
			err = p.txn.disk.WriteFile(p.to.folder.Rebase(moved[i].ManifestList), list)
		}
		if err != nil {
			return nil, err
		}
	}
	return moved, cmp.Or(p.txn.syncFolder(p.to, dataFolder), p.txn.syncFolder(p.to, iceberg.MetadataFolder))
}

func (p *transplant) newPath(prefix string) string {
	return manifestPath(p.to.folder.Origin+"/"+iceberg.MetadataFolder, prefix)
}

// manifest returns nil for one that has no live files.
func (p *transplant) manifest(ctx context.Context, old *metadata.Manifest) (*metadata.Manifest, error) {
	if known, ok := p.manifests[old.Path()]; ok {
		return known, nil
	}
	entries, err := p.from.folder.Read(ctx, []*metadata.Manifest{old})
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].File, err = p.file(ctx, entries[i])
	}
	p.manifests[old.Path()] = nil
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	m, data, err := p.to.document.NewManifest(p.newPath(""), &metadata.Snapshot{ID: old.AddedBy(), Sequence: old.Sequence()}, entries, nil)
	if err != nil {
		return nil, err
	}
	p.manifests[old.Path()], m.Entries = m, nil
	return m, p.txn.disk.WriteFile(p.to.folder.Rebase(m.Path()), data)
}

func (p *transplant) dataPath(old string) string {
	return p.to.folder.Origin + "/" + dataFolder + "/" + path.Base(old)
}

func (p *transplant) file(ctx context.Context, old metadata.Entry) (f *metadata.File, err error) {
	if known := p.files[old.Path]; known != nil {
		return known, nil
	}
	tuple, err := old.Tuple(p.from.document.Keys(old.SpecID))
	if err != nil {
		return nil, err
	}
	if old.Content == metadata.Data {
		if f, err = p.to.document.NewFile(old.At(p.dataPath(old.Path)), tuple); err == nil {
			err = p.copyFile(ctx, old.File, p.to.folder.Rebase(f.Path))
		}
	} else {
		f, err = p.rewriteDeletes(ctx, old, tuple)
	}
	p.files[old.Path] = f
	return f, err
}

func (p *transplant) rewriteDeletes(ctx context.Context, old metadata.Entry, tuple []types.Value) (*metadata.File, error) {
	rows, err := p.from.deletedBy(old)
	if err != nil {
		return nil, err
	}
	f, err := p.deletes.writeDeletes(ctx, metadata.File{Content: old.Content, SpecID: old.SpecID, Referenced: p.dataPath(old.Referenced)}, tuple, rows)
	if err != nil {
		return nil, err
	}
	return f, p.txn.sync(ctx, &p.to.folder, []metadata.Entry{newEntry(f)})
}

func (p *transplant) copyFile(ctx context.Context, old *metadata.File, to string) error {
	const chunkBytes = 8 << 20
	source := &p.from.folder
	if source.Rebase(old.Path) == to {
		return nil
	}
	stored, err := source.Stat(ctx, old.Path)
	if err = cmp.Or(source.Admit(stored), err); err != nil {
		return err
	} else if stored.Size != old.Bytes {
		return sqlerr.New(sqlerr.DataCorrupted, "file %q has %d bytes, and its manifest says %d", stored.Path, stored.Size, old.Bytes)
	}
	handle, err := source.System.Open(ctx, stored)
	if err != nil {
		return err
	}
	defer handle.Close()
	output, err := p.txn.disk.Create(to)
	if err != nil {
		return err
	}
	defer output.Abandon()
	section, chunk := format.NewSection(handle, stored, 0, stored.Size, format.Unmetered{}), make([]byte, min(stored.Size, chunkBytes))
	for left := stored.Size; left > 0; left -= chunkBytes {
		n, err := io.ReadFull(section, chunk[:min(left, chunkBytes)])
		if err == nil {
			_, err = output.Write(chunk[:n])
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return output.Finish()
}
