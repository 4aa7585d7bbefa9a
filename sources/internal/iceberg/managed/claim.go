package managed

import (
	"maps"
	"slices"

	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// fileClaim is the replacement for a REST catalog's table, which other engines write too.
// It conflicts unless the table still has exactly the files that the statement saw.
type fileClaim struct {
	// picks chooses the files that the statement's result depends on. seen are those that it picked at first.
	picks func(*metadata.File) bool
	seen  map[string]bool
	// spared are those of them that stay in the table.
	spared map[string]bool
}

func claimFiles(s *state, picks func(*metadata.File) bool, spared map[string]bool) *fileClaim {
	c := &fileClaim{picks: picks, seen: map[string]bool{}, spared: spared}
	for _, e := range s.entries {
		if picks(e.File) {
			c.seen[e.Path] = true
		}
	}
	return c
}

func (c *fileClaim) applyTo(s *state) error {
	if !maps.Equal(claimFiles(s, c.picks, nil).seen, c.seen) {
		return errOverlap
	}
	s.entries = slices.DeleteFunc(s.entries, func(e metadata.Entry) bool { return c.seen[e.Path] && !c.spared[e.Path] })
	return nil
}

// rowClaim is the replacement for an overwrite of a managed table, or of some of its partitions. It conflicts unless the table still has
// the rows that the statement saw: no file is newer, and the number of rows is the same. So a compaction is no conflict.
type rowClaim struct {
	picks func(*metadata.File) bool
	// specID, if set, is the spec that every picked file must have.
	specID         *int
	sequence, rows int64
}

func claimRows(s *state, picks func(*metadata.File) bool, specID *int) *rowClaim {
	return &rowClaim{picks: picks, specID: specID, sequence: s.document.LastSequence, rows: s.countRows(picks)}
}

func (c *rowClaim) applyTo(s *state) error {
	unseen := func(e metadata.Entry) bool {
		newer := e.Content == metadata.Data && e.Sequence > c.sequence && e.Sequence != unsaved
		return (newer || c.specID != nil && e.SpecID != *c.specID) && c.picks(e.File)
	}
	if slices.ContainsFunc(s.entries, unseen) || s.countRows(c.picks) != c.rows {
		return errOverlap
	}
	s.entries = slices.DeleteFunc(s.entries, func(e metadata.Entry) bool { return c.picks(e.File) })
	return nil
}

// countRows relies on a managed table's having one file of deletes for a data file, in its partition.
func (s *state) countRows(picks func(*metadata.File) bool) (rows int64) {
	for _, e := range s.entries {
		switch {
		case !picks(e.File):
		case e.Content == metadata.Data:
			rows += e.Rows
		default:
			rows -= e.Rows
		}
	}
	return rows
}
