package folder

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder/streamsink"
)

// maxFileListBytes bounds a list of files, which is read whole.
const maxFileListBytes = 1 << 30

// fileList is what a writer's log, marker or manifest says of its data files.
type fileList struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
}

// readFileLists reads each version of a file once.
func (t *Table) readFileLists(ctx context.Context, stored []storage.File, parse func([]byte) (fileList, error)) ([]fileList, error) {
	if len(stored) == 0 {
		return nil, nil
	}
	lists := make([]fileList, len(stored))
	return lists, parallel.Try(ctx, storage.Width(stored[0].Path), len(stored), func(ctx context.Context, i int) error {
		if err := t.Allowed.Check(t.env.Store, stored[i].Path); err != nil {
			return err
		}
		var known bool
		if lists[i], known = metacache.Get[fileList](t.env.Cache, stored[i]); known {
			return nil
		}
		data, err := t.readHead(ctx, stored[i], maxFileListBytes)
		if err != nil {
			return err
		}
		if lists[i], err = parse(data); err != nil {
			return sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", stored[i].Path, err)
		}
		metacache.Put(t.env.Cache, stored[i], lists[i], stored[i].Size)
		return nil
	})
}

func (t *Table) readHead(ctx context.Context, stored storage.File, limit int64) ([]byte, error) {
	handle, err := t.env.Store.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	data := make([]byte, min(stored.Size, limit))
	_, err = io.ReadFull(format.NewSection(handle, stored, 0, limit, format.Unmetered{}), data)
	return data, err
}

// sinks are the logs of Spark's streaming sinks, by the sinks' folders.
type sinks map[string]streamsink.Committed

// readSinks reads the log of each sink that some of the files belong to.
func (t *Table) readSinks(ctx context.Context, files []storage.File, markers *markers) error {
	last := ""
	for _, f := range files {
		folder := folderOf(f)
		if folder == last {
			continue
		}
		last = folder
		root, err := markers.nearest(ctx, folder, streamsink.LogFolder)
		if err != nil {
			return err
		}
		if root != "" && t.logs[root] == nil {
			log, err := t.readSink(ctx, root+"/"+streamsink.LogFolder)
			if err != nil {
				return err
			}
			t.logs[root] = log
		}
	}
	return nil
}

func folderOf(f storage.File) string { return f.Path[:strings.LastIndexByte(f.Path, '/')] }

func (t *Table) readSink(ctx context.Context, log string) (streamsink.Committed, error) {
	if err := t.Allowed.Check(t.env.Store, log); err != nil {
		return nil, err
	}
	entries, err := t.env.Store.List(ctx, log)
	if err != nil {
		return nil, err
	}
	batches, err := streamsink.Batches(entries)
	if err != nil {
		return nil, err
	}
	lists, err := t.readFileLists(ctx, batches, func(data []byte) (list fileList, err error) {
		list.Added, list.Removed, err = streamsink.Parse(data)
		return list, err
	})
	committed := streamsink.Committed{}
	for _, list := range lists {
		committed.Apply(list.Added, list.Removed)
	}
	return committed, err
}

// uncommitted reports whether a file lies in a sink whose log does not list it.
func (all sinks) uncommitted(f storage.File) bool {
	for folder := storage.Parent(f.Path); ; folder = storage.Parent(folder) {
		if committed, ok := all[folder]; ok {
			return !committed.Has(folder, f.Path)
		}
		if storage.Parent(folder) == folder {
			return false
		}
	}
}

var jobOfFile = regexp.MustCompile(`-tid-(\d+)-`)

// dropUncommittedJobs follows Databricks' commit protocol. Job N writes _started_N, then its files, and then _committed_N,
// which lists those that count and those that it overwrote. Both kinds stay in the folder until it is vacuumed.
func (t *Table) dropUncommittedJobs(ctx context.Context, listing Listing) ([]storage.File, error) {
	const started, committed = "/_started_", "/_committed_"
	markers, commits := map[string]storage.File{}, []storage.File(nil)
	for _, e := range listing.others {
		name := e.Path[len(folderOf(e.File)):]
		if e.Folder || !strings.HasPrefix(name, started) && !strings.HasPrefix(name, committed) {
			continue
		}
		markers[e.Path] = e.File
		if strings.HasPrefix(name, committed) && e.Size > 0 {
			commits = append(commits, e.File)
		}
	}
	if len(markers) == 0 {
		return listing.Files, nil
	}
	lists, err := t.readFileLists(ctx, commits, func(data []byte) (list fileList, err error) {
		err = json.Unmarshal(data, &list)
		return list, err
	})
	if err != nil {
		return nil, err
	}
	added, removed := map[string]bool{}, map[string]bool{}
	for i, list := range lists {
		for _, name := range list.Added {
			added[folderOf(commits[i])+"/"+name] = true
		}
		for _, name := range list.Removed {
			removed[folderOf(commits[i])+"/"+name] = true
		}
	}
	return slices.DeleteFunc(listing.Files, func(f storage.File) bool {
		job := jobOfFile.FindStringSubmatch(path.Base(f.Path))
		if removed[f.Path] || job == nil {
			return removed[f.Path]
		}
		if commit, done := markers[folderOf(f)+committed+job[1]]; done {
			return commit.Size > 0 && !added[f.Path]
		}
		_, begun := markers[folderOf(f)+started+job[1]]
		return begun
	}), nil
}

var (
	athenaManifestName = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}-manifest\.csv$`)
	redshiftManifest   = regexp.MustCompile(`^\s*\{\s*"entries"\s*:\s*\[\s*(\]|\{\s*"url")`)
)

// dropManifests leaves out the lists of files that Redshift's and Athena's UNLOAD write beside the data.
func (t *Table) dropManifests(ctx context.Context, files []storage.File) (_ []storage.File, err error) {
	const headBytes = 256
	files = slices.DeleteFunc(files, func(f storage.File) bool {
		switch {
		case strings.HasSuffix(f.Path, "-manifest.csv"):
			return athenaManifestName.MatchString(path.Base(f.Path))
		case err != nil, !strings.HasSuffix(strings.TrimSuffix(f.Path, ".json"), "manifest"):
			return false
		}
		var head []byte
		if head, err = t.readHead(ctx, f, headBytes); !storage.Interrupted(err) {
			err = nil // it shows when the file is read as data
		}
		return redshiftManifest.Match(bytes.TrimPrefix(head, []byte("\ufeff")))
	})
	return files, err
}
