package storage

import (
	"path"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	wildcards = "*?["
	anyDepth  = "**"
)

// Listing is the data files at a location.
type Listing struct {
	// Base is the folder that the search began in.
	Base  string
	Files []File
}

// Find lists the data files of a file, a folder or a glob, in the order of their paths.
func Find(system System, location string, fence *Fence) (Listing, error) {
	base, pattern := splitGlob(system, location)
	if err := fence.Check(system, base); err != nil {
		return Listing{}, err
	}
	root, err := system.Stat(base)
	if err != nil {
		return Listing{}, err
	}
	if !root.Folder {
		if root.Size == 0 || pattern != nil {
			return Listing{Base: path.Dir(base)}, nil
		}
		return Listing{Base: path.Dir(base), Files: []File{root.File}}, nil
	}
	w := walker{system: system, fence: fence}
	if err := w.walk(base, pattern); err != nil {
		return Listing{}, err
	}
	slices.SortFunc(w.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return Listing{Base: base, Files: slices.Compact(w.files)}, nil
}

// splitGlob cuts a location before its first element with a wildcard, unless a file has that very name.
func splitGlob(system System, location string) (base string, pattern []string) {
	base = location
	for strings.ContainsAny(base, wildcards) {
		if _, err := system.Stat(base); err == nil {
			break
		}
		pattern = slices.Insert(pattern, 0, path.Base(base))
		base = path.Dir(base)
	}
	return base, pattern
}

type walker struct {
	system System
	fence  *Fence
	files  []File
	// links are the targets of the links that led to the current folder.
	links []string
}

// walk collects what matches pattern below folder: everything, once the pattern is used up.
func (w *walker) walk(folder string, pattern []string) error {
	entries, err := w.system.List(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Hidden() {
			continue
		}
		if err := w.match(entry, pattern); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) match(entry Entry, pattern []string) error {
	if len(pattern) == 0 {
		return w.visit(entry, nil)
	}
	if pattern[0] == anyDepth {
		if err := w.match(entry, pattern[1:]); err != nil || len(pattern) == 1 {
			return err
		}
		return w.visit(entry, pattern)
	}
	matched, err := path.Match(pattern[0], entry.Name())
	if err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid pattern %q in location", pattern[0])
	}
	if !matched {
		return nil
	}
	return w.visit(entry, pattern[1:])
}

func (w *walker) visit(entry Entry, pattern []string) error {
	if !entry.Folder && len(pattern) > 0 {
		return nil
	}
	if entry.Link || entry.Folder {
		if err := w.fence.Check(w.system, entry.Path); err != nil {
			return err
		}
	}
	if !entry.Folder {
		w.files = append(w.files, entry.File)
		return nil
	}
	if entry.Link {
		target := w.system.Resolve(entry.Path)
		if slices.Contains(w.links, target) {
			return sqlerr.New(sqlerr.IOError, "symbolic link %q leads back to itself", entry.Path)
		}
		w.links = append(w.links, target)
		defer func() { w.links = w.links[:len(w.links)-1] }()
	}
	return w.walk(entry.Path, pattern)
}
