package managed

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// OwnsFiles is false for a table whose files others share, such as a copy of another's snapshot. None may then be removed.
func OwnsFiles(d *metadata.Definition) bool {
	p := properties{values: d.Properties}
	return p.flag("gc.enabled", true)
}

// retention returns what holds for a ref that does not say. Other programs may be reading a catalog's table,
// so Iceberg's five days of grace apply.
func (p *properties) retention() metadata.Ref {
	const usualAge = 5 * 24 * time.Hour
	return metadata.Ref{
		MaxMillis:         p.number("history.expire.max-ref-age-ms", 0, math.MaxInt64),
		MaxSnapshotMillis: p.number(ageProperty, 0, usualAge.Milliseconds()),
		MinSnapshots:      int(p.number(keepProperty, 1, 1)),
	}
}

// expiry follows the specification's "Snapshot Retention Policy".
func expiry(t *metadata.Table, now time.Time) (*Revision, error) {
	p := properties{values: t.Properties}
	r, usual := &Revision{Base: t}, p.retention()
	young := func(s *metadata.Snapshot, maxMillis int64) bool { return max(now.UnixMilli()-s.Millis, 0) < maxMillis }
	byID := map[int64]*metadata.Snapshot{}
	for i := range t.Snapshots {
		byID[t.Snapshots[i].ID] = &t.Snapshots[i]
	}
	kept, referenced := map[int64]bool{}, map[int64]bool{}
	for name, ref := range t.AllRefs() {
		s := byID[ref.SnapshotID]
		if name != metadata.MainBranch && s != nil && !young(s, cmp.Or(ref.MaxMillis, usual.MaxMillis)) {
			r.ExpiredRefs = append(r.ExpiredRefs, name)
			continue
		}
		kept[ref.SnapshotID] = true
		keeping := true
		for count := 0; ref.Type == "branch" && s != nil && count < len(byID); count++ {
			keeping = keeping && (count < cmp.Or(ref.MinSnapshots, usual.MinSnapshots) ||
				young(s, cmp.Or(ref.MaxSnapshotMillis, usual.MaxSnapshotMillis)))
			kept[s.ID], referenced[s.ID] = kept[s.ID] || keeping, true
			if s.ParentID == nil {
				break
			}
			s = byID[*s.ParentID]
		}
	}
	for i := range t.Snapshots {
		// One that is on no branch, as after a rollback or before an audit, goes by its age alone.
		if s := &t.Snapshots[i]; !kept[s.ID] && (referenced[s.ID] || !young(s, usual.MaxSnapshotMillis)) {
			r.Expired = append(r.Expired, s.ID)
		}
	}
	return r, p.err
}

// expire has a catalog forget a table's old snapshots, and then removes the files that only they had.
func expire(ctx context.Context, remote RemoteCatalog, uuid string) error {
	var before *iceberg.Snapshot
	var r *Revision
	err := retry(ctx, func() (err error) {
		if before, err = remote.Load(ctx); err != nil {
			return err
		}
		r = nil
		if before.Table.UUID != uuid || !OwnsFiles(before.Table.Definition) {
			return nil
		}
		if r, err = expiry(before.Table, time.Now()); err != nil || len(r.Expired)+len(r.ExpiredRefs) == 0 {
			return err
		}
		return commit(ctx, remote, r)
	})
	if err != nil || r == nil || len(r.Expired) == 0 {
		return err
	}
	// What the catalog has now decides, and not what it was asked for: it may have kept more, and others may have committed.
	after, err := remote.Load(ctx)
	if err != nil || after.Table.UUID != uuid {
		return err
	}
	gone := slices.DeleteFunc(slices.Clone(before.Table.Snapshots), func(s metadata.Snapshot) bool { return !slices.Contains(r.Expired, s.ID) })
	folder := after.Folder
	folder.Origin = strings.TrimSuffix(folder.Origin, "/")
	needed, err := filesOf(ctx, &folder, after.Table.Snapshots, nil)
	if err != nil {
		return err
	}
	unused, err := filesOf(ctx, &folder, gone, needed)
	if err != nil {
		return err
	}
	return removeOwn(ctx, &folder, after.Table.Definition, slices.Sorted(maps.Keys(unused)))
}

// filesOf returns the paths of all that some snapshots are made of, but for those that are known.
func filesOf(ctx context.Context, folder *iceberg.Folder, snapshots []metadata.Snapshot, known map[string]bool) (map[string]bool, error) {
	var mu sync.Mutex
	found := map[string]bool{}
	isNew := func(written string) bool {
		path := folder.Rebase(written)
		if located, err := storage.Locate(path); err == nil { // two spellings of a path are one file
			path = located
		}
		mu.Lock()
		defer mu.Unlock()
		if written == "" || known[path] || found[path] {
			return false
		}
		found[path] = true
		return true
	}
	err := parallel.Try(ctx, storage.Width(folder.Path), len(snapshots), func(ctx context.Context, i int) error {
		isNew(snapshots[i].ManifestList)
		manifests, err := folder.List(ctx, &snapshots[i])
		if err != nil {
			return err
		}
		entries, err := folder.Read(ctx, slices.DeleteFunc(manifests, func(m *metadata.Manifest) bool { return !isNew(m.Path()) }))
		for _, e := range entries {
			isNew(e.Path)
		}
		return err
	})
	return found, err
}

// removeOwn spares the files that lie outside the table's folders. They were added to it where they lay, and may be another's.
func removeOwn(ctx context.Context, table *iceberg.Folder, d *metadata.Definition, paths []string) error {
	p := properties{values: d.Properties}
	for _, folder := range []string{p.placement(table).folder, metadataFolderOf(table, d), table.Origin} {
		if checkFolder(table, folder) != nil {
			continue
		}
		var within []string
		prefix := table.Rebase(folder + "/")
		paths = slices.DeleteFunc(paths, func(path string) bool {
			if strings.HasPrefix(path, prefix) {
				within = append(within, path)
			}
			return strings.HasPrefix(path, prefix)
		})
		store, _ := storage.As[storage.Writable](table.System, prefix)
		if err := store.Remove(ctx, within...); err != nil {
			return sqlerr.From(err).WithDetail("The old snapshots were expired, but some of their files are left.")
		}
	}
	return nil
}
