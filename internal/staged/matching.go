package staged

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// maxListed is the most values that are pruned by one by one. More are pruned by their range.
	maxListed = 1024
	// maxSurveyed is the most rows that are read to find that range.
	maxSurveyed = 1 << 20
)

// Pair is a column of a table, and the column of the same type in some keys that it is to equal.
type Pair struct{ Column, Key int }

// Matching returns t without the files and row groups that cannot have a row which equals one of the keys, a null
// equalling a null. Other rows may stay, so the query must still join the two. keys is read when t is first scanned.
func Matching(t, keys table.Table, pairs []Pair) table.Table {
	return &matching{Table: t, keys: keys, pairs: pairs}
}

type matching struct {
	table.Table
	keys  table.Table
	pairs []Pair
	// test is nil until the keys have been read.
	test table.And
}

func (m *matching) Identity() string { return fmt.Sprintf("%s matching %p", m.Table.Identity(), m) }

func (m *matching) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	if m.test == nil {
		if err := m.survey(ctx); err != nil {
			return nil, err
		}
	}
	if all := slices.Clip(m.test); request.Filter != nil {
		request.Filter = append(all, request.Filter)
	} else if len(all) > 0 {
		request.Filter = all
	}
	return m.Table.Scan(ctx, request)
}

func (m *matching) survey(ctx context.Context) error {
	test := table.And{}
	for _, pair := range m.pairs {
		scan, err := m.keys.Scan(ctx, table.Request{Columns: []int{pair.Key}})
		if err != nil || scan.Rows == 0 || scan.Rows > maxSurveyed {
			return err
		}
		s := summary{typ: m.keys.Columns()[pair.Key].Type}
		for _, split := range scan.Splits {
			if err := s.read(ctx, split); err != nil {
				return err
			}
		}
		test = append(test, s.predicate(pair.Column))
	}
	m.test = test
	return nil
}

// summary describes the values of one column.
type summary struct {
	typ             types.Type
	count           int
	least, greatest types.Value
	listed          []types.Value
	hasNull         bool
}

func (s *summary) read(ctx context.Context, split table.Split) error {
	r, err := split.Open(ctx, table.ReadOptions{})
	if err != nil {
		return err
	}
	defer r.Close()
	for {
		n, err := r.Next()
		if n == 0 || err != nil {
			return err
		}
		v, err := r.Column(0, vector.All(n))
		if err != nil {
			return err
		}
		for i := range uint32(n) {
			s.add(v.Value(i))
		}
	}
}

func (s *summary) add(v types.Value) {
	if v.Null {
		s.hasNull = true
		return
	}
	owned := func() types.Value {
		own := v
		own.String = strings.Clone(v.String)
		return own
	}
	if s.count++; s.count == 1 || codec.Compare(s.typ, v, s.least) < 0 {
		s.least = owned()
	}
	if s.count == 1 || codec.Compare(s.typ, v, s.greatest) > 0 {
		s.greatest = owned()
	}
	if s.count <= maxListed {
		s.listed = append(s.listed, owned())
	}
}

func (s *summary) predicate(column int) table.Predicate {
	if s.count == 0 {
		return table.IsNull{Column: column}
	}
	within := table.And{
		table.Compare{Column: column, Op: types.GreaterOrEqual, Value: s.least},
		table.Compare{Column: column, Op: types.LessOrEqual, Value: s.greatest},
	}
	// Integers that nearly fill their range are no better described by a list.
	isDense := s.typ.IsInteger() && s.count > 1 && uint64(s.greatest.Int-s.least.Int) < uint64(2*s.count)
	if s.count <= maxListed && !isDense {
		within = append(within, table.In{Column: column, Values: s.listed})
	}
	if s.hasNull {
		return table.Or{table.IsNull{Column: column}, within}
	}
	return within
}
