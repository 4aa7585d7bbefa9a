package delta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/delta/txlog"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// version implements tableformat.Version. Two are equal as long as their state and its shape stay in the cache.
type version struct {
	env   *tableformat.Env
	at    tableformat.Location
	state *txlog.State
	*shape
}

// shape is what a protocol and a table's metadata say of its columns.
type shape struct {
	mapping mapping
	fields  []field
	columns []table.Column
	// partitionColumns are places among the columns.
	partitionColumns []int
}

// shapeKey is the same for all the versions between two changes of either.
type shapeKey struct {
	protocol *txlog.Protocol
	metadata *txlog.Metadata
}

func versionOf(env *tableformat.Env, at tableformat.Location, state *txlog.State) (tableformat.Version, error) {
	if err := checkProtocol(state, at.Path); err != nil {
		return nil, err
	}
	key := shapeKey{state.Protocol, state.Metadata}
	s, known := metacache.Get[*shape](env.Cache, key)
	if !known {
		var err error
		if s, err = shapeOf(state); err != nil {
			return nil, format.Blame(state.Metadata.Source, err)
		}
		metacache.Put(env.Cache, key, s, 3*int64(len(state.Metadata.Schema))) // the text, and twice that once it is parsed
	}
	return version{env, at, state, s}, nil
}

func shapeOf(state *txlog.State) (s *shape, err error) {
	s = &shape{}
	if s.mapping, err = mappingOf(state); err != nil {
		return nil, err
	}
	if s.fields, err = s.mapping.parseSchema(state.Metadata.Schema); err != nil {
		return nil, err
	}
	for _, f := range s.fields {
		s.columns = append(s.columns, table.Column{Name: f.name, Type: f.sqlType(), FromFile: true})
	}
	for _, name := range state.Metadata.PartitionColumns {
		column := findName(len(s.fields), func(i int) string { return s.fields[i].name }, name)
		if column < 0 || s.fields[column].kind != format.ScalarField || slices.Contains(s.partitionColumns, column) {
			return nil, fmt.Errorf("the table cannot be partitioned by %q", name)
		}
		s.partitionColumns = append(s.partitionColumns, column)
	}
	return s, nil
}

// findName returns which of n names is the wanted one, or -1. As in Spark, letter case counts only to choose between two.
func findName(n int, name func(i int) string, wanted string) int {
	found := -1
	for i := range n {
		if name(i) == wanted {
			return i
		} else if found < 0 && strings.EqualFold(name(i), wanted) {
			found = i
		}
	}
	return found
}

func (v version) ID() string                     { return fmt.Sprintf("delta %d %#v", v.state.Version, v.state.Mark) }
func (v version) Store() storage.Store           { return v.env.Store }
func (v version) Location() tableformat.Location { return v.at }
func (v version) Columns() []table.Column        { return v.columns }
func (v version) Shape(column int) table.Shape   { return v.fields[column].shape() }
func (v version) Managed() bool                  { return false }
func (v version) Bytes() int64                   { return v.state.Size.Bytes() }
func (v version) Size() *held.Size               { return v.state.Size }

// Trusted is set because the log claims no order, and a partition column has no values but those in the log.
func (v version) Trusted() bool { return true }

// ColumnID is a column's place unless it is mapped, since only a mapped one can be dropped or renamed without rewriting every file.
func (v version) ColumnID(column int) int {
	if v.mapping == byName {
		return column + 1
	}
	return v.fields[column].id
}

func (v version) Files(ctx context.Context, filter table.Predicate, _ bool) (tableformat.Files, error) {
	s := &selection{version: v, members: make([]byte, len(v.state.Files)/8+1)}
	partitions := partitions{version: v}
	var known prune.Range
	for i, f := range v.state.Files {
		tuple, err := partitions.of(f)
		if err != nil {
			return nil, err
		}
		rangeOf := func(column int) *prune.Range {
			if k := slices.Index(v.partitionColumns, column); k >= 0 {
				known = prune.Exactly(tuple[k])
			} else {
				known = v.rangeOf(f.Statistics, column)
			}
			return &known
		}
		if prune.MayMatch(filter, v.columns, rangeOf) {
			s.files = append(s.files, dataFile{f, tuple})
			s.members[i/8] |= 1 << (i % 8)
		}
	}
	return s, context.Cause(ctx)
}
