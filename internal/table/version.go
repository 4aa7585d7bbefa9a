package table

import (
	"bytes"
	"context"
	"slices"

	"github.com/pail/pail/internal/digest"
)

// Versioned is a table of files, which can say exactly what it holds without reading a row.
type Versioned interface {
	// Version lists all of the table's files. It is nil if a read may skip some of their rows, or cannot read them.
	Version(context.Context) (*Version, error)
	// Only returns the table with just the files of a version that has the same Reading.
	Only(context.Context, *Version) (Table, error)
}

// Version is a table's content at one time. Two versions with the same Reading have the same rows in the files that they share.
type Version struct {
	// Reading covers the table's place, columns and options.
	Reading digest.Sum
	// Files is sorted. Each covers a file's identity, and the deletes that apply to it.
	Files []digest.Sum
}

// NewVersion takes over a list of files in any order.
func NewVersion(reading digest.Sum, files []digest.Sum) *Version {
	slices.SortFunc(files, compareSums)
	return &Version{Reading: reading, Files: files}
}

func compareSums(a, b digest.Sum) int { return bytes.Compare(a[:], b[:]) }

// Has reports whether a file is one of the version's.
func (v *Version) Has(file digest.Sum) bool {
	_, found := slices.BinarySearchFunc(v.Files, file, compareSums)
	return found
}

// AddedSince returns the files that an earlier version lacks. It is nil if the table has changed in any other way.
func (v *Version) AddedSince(earlier *Version) *Version {
	added := &Version{Reading: v.Reading, Files: slices.DeleteFunc(slices.Clone(v.Files), earlier.Has)}
	// A metastore may list one file twice, for two partitions, so the files are counted too.
	lost := slices.ContainsFunc(earlier.Files, func(file digest.Sum) bool { return !v.Has(file) })
	if v.Reading != earlier.Reading || lost || len(v.Files)-len(added.Files) != len(earlier.Files) {
		return nil
	}
	return added
}
