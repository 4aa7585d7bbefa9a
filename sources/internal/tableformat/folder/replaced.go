package folder

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// dropReplaced follows the markers of a COPY that overwrites a folder of an object store: see storage.StartedMarker.
func (t *Table) dropReplaced(ctx context.Context, listing Listing) ([]storage.File, error) {
	started, committed := map[string]bool{}, []storage.File(nil)
	for _, e := range listing.others {
		if job, ok := strings.CutPrefix(e.Name(), storage.StartedMarker); ok {
			started[job] = true
		} else if strings.HasPrefix(e.Name(), storage.CommittedMarker) {
			committed = append(committed, e.File)
		}
	}
	if len(started)+len(committed) == 0 {
		return listing.Files, nil
	}
	lists, err := t.readFileLists(ctx, committed, func(data []byte) (list fileList, err error) {
		return list, json.Unmarshal(data, &list.Removed)
	})
	removed := map[string]bool{}
	for i, list := range lists {
		delete(started, strings.TrimPrefix(path.Base(committed[i].Path), storage.CommittedMarker))
		for _, name := range list.Removed {
			removed[folderOf(committed[i])+"/"+name] = true
		}
	}
	return slices.DeleteFunc(listing.Files, func(f storage.File) bool { return removed[f.Path] || started[storage.ReplacingJob(f.Path)] }), err
}

// mayStraddle reports whether an overwrite may have taken effect between the requests of one listing.
// Such a listing has an overwrite's marker, or has its files mixed with others.
func (l Listing) mayStraddle() bool {
	isMarker := func(e storage.Entry) bool {
		return strings.HasPrefix(e.Name(), storage.StartedMarker) || strings.HasPrefix(e.Name(), storage.CommittedMarker)
	}
	if slices.ContainsFunc(l.others, isMarker) {
		return true
	}
	ofAnotherJob := func(f storage.File) bool {
		return storage.ReplacingJob(f.Path) != storage.ReplacingJob(l.Files[0].Path)
	}
	return slices.ContainsFunc(l.Files, ofAnotherJob)
}

// walkSettled is walk, less the files that an overwrite hides. It repeats a listing that may straddle one until two agree.
func (t *Table) walkSettled(ctx context.Context, s search) (Listing, error) {
	const attempts = 5
	var earlier []storage.File
	for attempt := 1; ; attempt++ {
		listing, err := t.walk(ctx, s)
		if err != nil || !listing.mayStraddle() {
			return listing, err
		}
		listing.Files, err = t.dropReplaced(ctx, listing)
		vanished := sqlerr.Is(err, sqlerr.UndefinedFile) // a marker, since the overwrite has ended
		if attempt == attempts || !vanished && (err != nil || attempt > 1 && slices.Equal(listing.Files, earlier)) {
			return listing, err
		}
		earlier, ctx = listing.Files, storage.Afresh(ctx)
		clear(t.entries)
		clear(t.trees)
	}
}
