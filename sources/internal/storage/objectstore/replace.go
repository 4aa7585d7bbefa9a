package objectstore

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// replacement implements storage.Staging for a folder that may have files.
type replacement struct{ staging }

// StageReplacement implements storage.Stager.
func (s *Store) StageReplacement(ctx context.Context, folder string) (storage.Staging, error) {
	if _, err := s.replaceable(ctx, folder); err != nil {
		return nil, err
	}
	g, err := s.newStaging(folder)
	return replacement{g}, err
}

// replaceable returns the paths within a folder of all its objects. It reuses no listing.
func (s *Store) replaceable(ctx context.Context, folder string) (names []string, _ error) {
	tree, err := s.listAll(ctx, folder, false)
	for _, entries := range tree {
		for _, e := range entries {
			if err := storage.CheckReplaceable(folder, e.Path, e.Folder); err != nil {
				return nil, err
			}
			if !e.Folder {
				names = append(names, strings.TrimPrefix(e.Path, folder+"/"))
			}
		}
	}
	return names, err
}

// Publish uploads the files while a marker hides them. A second marker then hides the old ones instead, until they are removed.
// Of two writers, the one that began later wins. It also clears away what a killed one has left.
func (g replacement) Publish(ctx context.Context, job string, names []string) error {
	s, started, committed := g.store, storage.StartedMarker+job, storage.CommittedMarker+job
	old, err := g.upload(ctx, job, names)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storage.CleanupPeriod)
		defer cancel()
		if s.Remove(ctx, g.paths(names...)...) == nil {
			_ = s.Remove(ctx, g.paths(started)...) // if it stays, it only hides nothing
		}
		return err
	}
	ctx = context.WithoutCancel(ctx) // from here on, a cancel would only hide the outcome
	list, _ := json.Marshal(old)     // strings never fail
	if err := s.Put(ctx, g.folder+"/"+committed, list); err != nil {
		return sqlerr.From(err).WithDetail("The folder has either its old rows or the new ones.")
	}
	isMarker := func(name string) bool { return strings.HasPrefix(name, "_pail_") }
	markers := slices.DeleteFunc(slices.Clone(old), func(name string) bool { return !isMarker(name) })
	// Each marker goes only after the files that it hides.
	for _, batch := range [][]string{slices.DeleteFunc(old, isMarker), append(markers, started), {committed}} {
		if err := s.Remove(ctx, g.paths(batch...)...); err != nil {
			return sqlerr.From(err).WithDetail("pail reads only the new files, but other programs still see old ones. Run the COPY again.")
		}
	}
	return s.Put(ctx, g.folder+"/"+storage.SuccessMarker, nil)
}

// upload returns what else the folder then has.
func (g replacement) upload(ctx context.Context, job string, names []string) (old []string, err error) {
	started := storage.StartedMarker + job
	if err := g.store.Put(ctx, g.folder+"/"+started, nil); err != nil {
		return nil, err
	}
	if err := g.uploadAll(ctx, names); err != nil {
		return nil, err
	}
	if old, err = g.store.replaceable(ctx, g.folder); err != nil {
		return nil, err
	}
	overtakes := func(name string) bool { return strings.HasPrefix(name, storage.StartedMarker) && name > started }
	if !slices.Contains(old, started) || slices.ContainsFunc(old, overtakes) {
		return nil, sqlerr.New(storage.DuplicateFile, "another COPY is overwriting folder %q", g.folder)
	}
	return slices.DeleteFunc(old, func(name string) bool { return strings.Contains(name, job) }), nil
}
