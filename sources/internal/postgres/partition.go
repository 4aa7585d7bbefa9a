package postgres

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/prune"
)

// partition is a table, or one at any depth below it.
type partition struct {
	*relation
	// rows counts those of its children too.
	rows     float64
	parent   *partition
	children []*partition
	// divisible is set if its children can be read in its place.
	divisible bool
	// layout is how its rows are spread over its children, or nil if pail cannot compute that. It has no labels.
	layout *table.Layout
	// label is its partition under its parent's layout. A partition of a hash may have only part of those rows, by a greater modulus.
	label, modulus, remainder int
}

func (t *foreignTable) tree(relations []*relation) *partition {
	all, byOID := make([]*partition, len(relations)), map[uint32]*partition{}
	for i, r := range relations {
		p := &partition{relation: r, parent: byOID[r.parent], divisible: r.strategy != "" && r.direct}
		if all[i], byOID[r.oid] = p, p; p.parent != nil {
			p.parent.children, p.parent.divisible = append(p.parent.children, p), p.parent.divisible && r.direct
		}
		for above := p; above != nil; above = above.parent {
			above.rows += r.ownRows()
		}
	}
	// No server checks that the rows of a foreign partition keep to any bound above it.
	trusted := !slices.ContainsFunc(relations, func(r *relation) bool { return r.isView })
	for _, p := range all {
		if trusted && p.divisible && len(p.children) > 0 {
			p.layout = t.layoutOf(p)
		}
	}
	return all[0]
}

// layoutOf also labels the children.
func (t *foreignTable) layoutOf(p *partition) *table.Layout {
	l := &table.Layout{}
	for k, name := range p.keys {
		field := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name && c.fault == nil })
		if field < 0 || !t.partitionsAlike(&t.columns[field], p.strategy, p.collations[k]) {
			return nil
		}
		l.Fields, l.Scheme.Keys = append(l.Fields, field), append(l.Scheme.Keys, layout.Canonical(t.columns[field].declared))
	}
	if p.strategy == hashStrategy {
		l.Scheme.Family = layout.PostgresHash
		return p.labelHashes(l)
	}
	bounds := make([]layout.Bound, len(p.children))
	for i, child := range p.children {
		var ok bool
		if bounds[i], ok = parseBound(child.bound, l.Scheme.Keys); !ok {
			return nil
		}
	}
	var labels []int
	l.Scheme, labels = layout.NewSpanned(l.Scheme.Keys, bounds)
	for i, child := range p.children {
		child.label = labels[i]
	}
	return l
}

// labelHashes folds all partitions to the least modulus, which divides the others.
func (p *partition) labelHashes(l *table.Layout) *table.Layout {
	for _, child := range p.children {
		var ok bool
		if child.modulus, child.remainder, ok = parseHashBound(child.bound); !ok {
			return nil
		}
		if l.Scheme.Count == 0 || child.modulus < l.Scheme.Count {
			l.Scheme.Count = child.modulus
		}
	}
	for _, child := range p.children {
		child.label = child.remainder % l.Scheme.Count
	}
	return l
}

// The values of pg_partitioned_table.partstrat that differ from ranges.
const hashStrategy, listStrategy = "h", "l"

// partitionsAlike reports whether pail can tell a value's partition as the server does.
func (t *foreignTable) partitionsAlike(c *column, strategy string, collation uint32) bool {
	actual, native := c.localType()
	switch d := &t.session.database; {
	case layout.Canonical(actual) != layout.Canonical(c.declared) || !isOrdered(actual) || actual.IsFloat():
		return false
	case strategy == listStrategy:
		return native || c.enum != ""
	case strategy == hashStrategy:
		return native && layout.PostgresHashable(actual) && (actual.Storage() != types.AsString || d.hashesAlike && d.utf8)
	default:
		return native && (collation == 0 || d.sortsAlike(collation))
	}
}

// parts returns the partitions to read. Where pail cannot prune by a filter it reads the parent, which the server then prunes.
func (p *partition) parts(request table.Request, filtered bool) (parts []*partition) {
	prunes := request.UseLayout && p.layout != nil
	if !p.divisible || filtered && !prunes {
		return []*partition{p}
	}
	admits := p.admitter(request.Filter)
	for _, child := range p.children {
		if !prunes || admits(child) {
			parts = append(parts, child.parts(request, filtered)...)
		}
	}
	return parts
}

// labeled returns the layout of some partitions below p.
func (p *partition) labeled(parts []*partition) *table.Layout {
	l := *p.layout
	for _, part := range parts {
		for part.parent != p {
			part = part.parent
		}
		l.Labels = append(l.Labels, part.label)
	}
	return &l
}

// mayMatch is false if the bounds above a partition leave it no row that passes a filter.
func (p *partition) mayMatch(filter table.Predicate) bool {
	return p.parent == nil || p.parent.admitter(filter)(p) && p.parent.mayMatch(filter)
}

// admitter returns the test of whether a child may hold rows that pass a filter.
func (p *partition) admitter(filter table.Predicate) func(child *partition) bool {
	if p.layout == nil {
		return func(*partition) bool { return true }
	}
	scheme, fields := p.layout.Scheme, p.layout.Fields
	if scheme.Family == layout.Spanned {
		exact, ranged := prune.Buckets(filter, scheme, fields), prune.Spans(filter, scheme, fields[0])
		return func(child *partition) bool { return (exact == nil || exact[child.label]) && ranged[child.label] }
	}
	byModulus := map[int][]bool{}
	return func(child *partition) bool {
		wanted, known := byModulus[child.modulus]
		if scheme.Count = child.modulus; !known {
			wanted = prune.Buckets(filter, scheme, fields)
			byModulus[child.modulus] = wanted
		}
		return wanted == nil || wanted[child.remainder]
	}
}
