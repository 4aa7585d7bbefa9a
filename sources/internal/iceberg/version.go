package iceberg

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// VersionOption with the value "latest" lets one table's current version be guessed.
const VersionOption = "version"

const unnumbered = -1

var (
	documentName = regexp.MustCompile(`^(.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)
	numberedStem = regexp.MustCompile(`^v?(\d+)(?:-|$)`)
)

// document is a metadata file, with what its name says.
type document struct {
	storage.File
	stem    string
	version int64
}

// documentOf is false for a file of another kind. A writer's temporary file is named by a UUID alone, whose first
// digits are no version.
func documentOf(e storage.Entry) (document, bool) {
	name := documentName.FindStringSubmatch(e.Name())
	if name == nil || e.Folder || e.Hidden() {
		return document{}, false
	}
	d := document{File: e.File, stem: name[1], version: unnumbered}
	if number := numberedStem.FindStringSubmatch(d.stem); number != nil && uuid.Validate(d.stem) != nil {
		d.version, _ = strconv.ParseInt(number[1], 10, 64) // one that overflows is the greatest
	}
	return d, true
}

// renamedIntoPlace reports whether the document is a file system table's vN, which exists only once it is committed.
// A catalog's N-UUID is written before its commit, which may never happen.
func (d document) renamedIntoPlace() bool { return d.stem == "v"+strconv.FormatInt(d.version, 10) }

// Versions are the metadata documents at a location.
type Versions struct {
	Folder Folder
	// documents are in the order of their versions.
	documents []document
	// chosen are those that the location or the version hint names, or that follow on from a stale hint.
	chosen []document
	hint   string
}

// Lineage is what a document says of its place in a table's history.
type Lineage struct {
	uuid    string
	updated int64
	// earlier are the names of the documents that it replaced.
	earlier []string
}

// LineageCache remembers the lineages that were read.
type LineageCache interface {
	Lineage(stored storage.File, read func() (Lineage, error)) (Lineage, error)
}

// Find returns the versions of the table that a location names by its folder or by a document, or nil if it names none.
// stated says that the location is known to be Iceberg's, so that a document may have any name and lie anywhere.
func Find(ctx context.Context, system storage.Store, location string, allowed *storage.AllowList, stated bool) (*Versions, error) {
	// A failed request must not make the table look like a plain folder, since its deleted rows would then be read.
	unanswered := func(err error) bool {
		return err != nil && storage.HasLatency(location) && !sqlerr.Is(err, sqlerr.UndefinedFile)
	}
	if err := allowed.Check(system, location); unanswered(err) {
		return nil, err
	}
	v := &Versions{Folder: Folder{System: system, Path: location, AllowList: allowed}}
	entry, err := system.Stat(ctx, location)
	if unanswered(err) {
		return nil, err
	}
	if !entry.Folder {
		d, ok := documentOf(entry)
		if !ok || !stated && d.version == unnumbered && path.Base(storage.Parent(location)) != MetadataFolder {
			return nil, nil
		}
		v.Folder.Path, v.chosen = storage.Parent(storage.Parent(location)), []document{d}
		return v, nil
	}
	entries, err := system.List(ctx, location+"/"+MetadataFolder)
	if unanswered(err) {
		return nil, err
	}
	for _, e := range entries {
		if d, ok := documentOf(e); ok {
			v.documents = append(v.documents, d)
		} else if e.Name() == HintFile && e.Size > 0 {
			if v.hint, err = v.Folder.readHint(ctx, e.File); err != nil {
				return nil, err
			}
		}
	}
	if v.documents == nil {
		return nil, nil
	}
	slices.SortStableFunc(v.documents, func(a, b document) int { return cmp.Compare(a.version, b.version) })
	v.chosen = v.followHint()
	return v, nil
}

// readHint reads the hint once more if a commit has replaced it since it was listed.
func (f *Folder) readHint(ctx context.Context, stored storage.File) (string, error) {
	text, err := f.readAll(ctx, stored)
	for attempts := 3; attempts > 0 && sqlerr.Is(err, sqlerr.UndefinedFile); attempts-- {
		var again storage.Entry
		if again, err = f.System.Stat(ctx, stored.Path); err == nil {
			text, err = f.readAll(ctx, again.File)
		}
	}
	if sqlerr.Is(err, sqlerr.UndefinedFile) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// followHint returns the hinted document and the unbroken run of commits after it. A writer updates the hint only
// after its commit, and may fail to.
func (v *Versions) followHint() (run []document) {
	number, err := strconv.ParseInt(v.hint, 10, 64)
	numeric := err == nil && number >= 0
	for _, d := range v.documents {
		hinted := d.stem == v.hint || path.Base(d.Path) == v.hint || numeric && d.version == number
		switch {
		case hinted && run != nil: // two writers wrote this version, and the hint does not say whose was committed
			return nil
		case hinted, run == nil && numeric && d.version > number && d.renamedIntoPlace(): // the hinted one may have expired
			run = []document{d}
		case run != nil && d.renamedIntoPlace() && d.version == run[len(run)-1].version+1:
			run = append(run, d)
		}
	}
	return run
}

// Known reports whether the current version can be told without a guess.
func (v *Versions) Known() bool { return v.chosen != nil }

// Current returns the current document. Unless it is Known or may be guessed, that fails with 55000.
func (v *Versions) Current(ctx context.Context, guess bool, cache LineageCache) (storage.File, error) {
	lineageOf := func(d document) (Lineage, error) {
		return cache.Lineage(d.File, func() (Lineage, error) { return v.Folder.readLineage(ctx, d.File) })
	}
	switch {
	case len(v.chosen) == 1:
		return v.chosen[0].File, nil
	case v.Known():
		return lastOfSameTable(v.chosen, lineageOf)
	case guess:
		return v.guess(lineageOf)
	}
	problem := "has no version hint"
	if v.hint != "" {
		problem = "has a version hint that names no one metadata file"
	}
	return storage.File{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the Iceberg table at %q %s", v.Folder.Path, problem).
		WithDetail("Only its catalog knows which of its metadata files was committed.").
		WithHint("Read it through its catalog, or name a metadata file as its location. " +
			"To take the latest file, start pail with --guess-iceberg-versions or give the table the option version 'latest'.")
}

// lastOfSameTable leaves out the later versions that a dropped table has left in the folder.
func lastOfSameTable(run []document, lineageOf func(document) (Lineage, error)) (storage.File, error) {
	hinted, err := lineageOf(run[0])
	for last := len(run) - 1; err == nil && last > 0; last-- {
		var later Lineage
		if later, err = lineageOf(run[last]); err == nil && later.uuid == hinted.uuid {
			return run[last].File, nil
		}
	}
	return run[0].File, err
}

// head is a document that no other has replaced.
type head struct {
	document
	Lineage
}

// guess takes the highest version of the table that was written last, since a dropped table may have left higher ones.
func (v *Versions) guess(lineageOf func(document) (Lineage, error)) (storage.File, error) {
	var heads []head
	replaced, highest := map[string]bool{}, v.documents[len(v.documents)-1].version
	for _, d := range slices.Backward(v.documents) {
		if replaced[path.Base(d.Path)] || d.version == unnumbered && highest != unnumbered {
			continue
		}
		lineage, err := lineageOf(d)
		if err != nil {
			return storage.File{}, err
		}
		for _, name := range lineage.earlier {
			replaced[name] = true
		}
		heads = append(heads, head{d, lineage})
	}
	newest := slices.MaxFunc(heads, func(a, b head) int { return cmp.Compare(a.updated, b.updated) })
	best := heads[slices.IndexFunc(heads, func(h head) bool { return h.uuid == newest.uuid })]
	for _, h := range heads {
		sameVersion := h.uuid == best.uuid && h.version == best.version && h.Path != best.Path
		if sameVersion || h.uuid != newest.uuid && h.updated == newest.updated {
			return storage.File{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
				"cannot guess the version of the Iceberg table at %q", v.Folder.Path).
				WithDetail("It could be %q or %q.", path.Base(best.Path), path.Base(h.Path)).
				WithHint("Read it through its catalog, or name a metadata file as its location.")
		}
	}
	return best.File, nil
}

func (f Folder) readLineage(ctx context.Context, stored storage.File) (Lineage, error) {
	t, err := f.ReadDocument(ctx, stored)
	if err != nil {
		return Lineage{}, err
	}
	lineage := Lineage{uuid: t.UUID, updated: t.Updated}
	for _, earlier := range t.Earlier {
		lineage.earlier = append(lineage.earlier, path.Base(earlier))
	}
	return lineage, nil
}
