package iceberg

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/prune"
)

// pruner rules out manifests and files that have no row which passes a predicate. It serves one goroutine.
type pruner struct {
	snapshot *Snapshot
	test     table.Predicate
	columns  []table.Column
	specs    map[int]*projection
}

func (s *Snapshot) newPruner(p table.Predicate) *pruner {
	return &pruner{s, p, s.TableColumns(), map[int]*projection{}}
}

func (p *pruner) onto(specID int) *projection {
	if p.specs[specID] == nil {
		p.specs[specID] = p.snapshot.project(p.test, p.snapshot.Table.Keys(specID))
	}
	return p.specs[specID]
}

// keepsManifest goes by the range of partitions that the list gives. It keeps any whose files keepsFile might.
func (p *pruner) keepsManifest(m *metadata.Manifest) bool {
	if p.test == nil || m == nil {
		return true
	}
	spec := p.onto(m.SpecID())
	return prune.MayMatch(spec.test, spec.columns, func(k int) *prune.Range {
		r := p.snapshot.Table.KeyRange(m, &spec.keys[k])
		if r.Bounded && wasRoundedUp(&spec.keys[k], r.Min) {
			r.Min.Int--
		}
		return &r
	})
}

// keepsFile goes by a file's partition and its columns' bounds.
func (p *pruner) keepsFile(f *File) bool {
	if p.test == nil {
		return true
	}
	spec := p.onto(f.SpecID)
	return prune.MayMatch(spec.test, spec.columns, f.keyRange) &&
		prune.MayMatch(p.test, p.columns, func(c int) *prune.Range { return rangeOf(&p.snapshot.Columns[c], f.File) })
}

// keyRange returns the values that a key's transform may have in the file's rows. That is mostly just its Tuple's.
func (f *File) keyRange(k int) *prune.Range {
	key, r := &f.Keys[k], new(prune.Exactly(f.Tuple[k]))
	switch {
	case !r.Bounded:
	case key.Transform.Kind == layout.Truncate && key.Column.Stored.IsInteger() && r.Min.Int%int64(key.Transform.Width) != 0:
		r.Bounded = false // the least bigints truncate to less than a bigint holds, and that has wrapped around
	case f.mayBeOneTooHigh(k):
		r.Min.Int--
	}
	return r
}

// wasRoundedUp reports whether Iceberg 0.10 and before, which rounded times before 1970 towards it, may have given a key a value.
func wasRoundedUp(key *metadata.Key, value types.Value) bool {
	switch kind := key.Transform.Kind; kind {
	case layout.Identity, layout.Bucket, layout.Truncate:
		return false
	default:
		return !value.Null && value.Int <= 0 && (kind != layout.Day || key.Column.Stored != types.Date)
	}
}

// mayBeOneTooHigh reports whether a key's value may have been rounded up, and the file's bounds do not rule that out.
func (f *File) mayBeOneTooHigh(k int) bool {
	key, value := &f.Keys[k], f.Tuple[k]
	if !wasRoundedUp(key, value) {
		return false
	}
	low, bounded := key.Column.Bound(f.Lower[key.Field.SourceID])
	return !bounded || key.Transform.Apply(key.Column.Type, low).Int < value.Int
}

func rangeOf(c *metadata.Column, f *metadata.File) *prune.Range {
	r, id := &prune.Range{}, c.Field.ID
	if c.Field.Type.Nested != nil {
		return r
	}
	if nulls, ok := f.Nulls[id]; ok {
		r.NoNulls, r.AllNulls = nulls == 0, nulls == f.Rows
	}
	nans, counted := f.NaNs[id]
	r.MayBeNaN = c.Type.IsFloat() && (nans > 0 || !counted)
	low, hasLow := c.Bound(f.Lower[id])
	high, hasHigh := c.Bound(f.Upper[id])
	r.Min, r.Max, r.Bounded = low, high, hasLow && hasHigh
	return r
}

// projection is a test of a spec's keys that the partition of every row passing some predicate passes.
type projection struct {
	keys []metadata.Key
	// columns have the types of the keys' values.
	columns []table.Column
	test    table.Predicate
}

func (s *Snapshot) project(p table.Predicate, keys []metadata.Key) *projection {
	out := &projection{keys: keys}
	for _, key := range keys {
		out.columns = append(out.columns, table.Column{Type: key.Transform.Result(key.Column.Type)})
	}
	out.test = prune.MapTests(p, func(column int, test table.Predicate) table.Predicate {
		var all table.And
		for k := range keys {
			if keys[k].Field.SourceID == s.Columns[column].Field.ID {
				all = append(all, projectTest(test, k, keys[k].Transform, keys[k].Column.Type))
			}
		}
		return all
	})
	return out
}

func projectTest(test table.Predicate, key int, transform layout.Transform, t types.Type) table.Predicate {
	switch test := test.(type) {
	case table.IsNull:
		return table.IsNull{Column: key, Negated: test.Negated}
	case table.In:
		options := make(table.Or, len(test.Values))
		for i, v := range test.Values {
			options[i] = projectComparison(types.Equal, v, key, transform, t)
		}
		return options
	case table.Compare:
		return projectComparison(test.Op, test.Value, key, transform, t)
	}
	return nil
}

// projectComparison relies on every transform but bucket keeping the order of values.
func projectComparison(op types.Comparison, v types.Value, key int, transform layout.Transform, t types.Type) table.Predicate {
	switch {
	case transform.Kind == layout.Identity:
		return table.Compare{Column: key, Op: op, Value: v}
	case !fits(t, v), op == types.NotEqual, op != types.Equal && transform.Kind == layout.Bucket:
		return nil
	case op == types.Less && t.Storage() == types.AsInt:
		v.Int--
	case op == types.Greater && t.Storage() == types.AsInt:
		v.Int++
	}
	result := transform.Apply(t, v)
	if transform.Kind == layout.Truncate && codec.Compare(t, result, v) > 0 {
		return nil // it overflowed
	}
	return table.Compare{Column: key, Op: op | types.Equal, Value: result}
}

// fits reports whether a transform of v means what it does of a stored value.
func fits(t types.Type, v types.Value) bool {
	if _, scale, ok := t.PrecisionScale(); ok {
		_, exact := v.Numeric.Unscaled(scale)
		return exact
	}
	return t.Storage() != types.AsInt || datetime.IsFinite(v.Int)
}
