package keys

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// routerSeed keeps a partition's keys from sharing the hash bits that place them in a Table.
// pieceSeed does the same for the pieces of a partition.
const routerSeed, pieceSeed = 0x6a09e667f3bcc909, 0x3c6ef372fe94f82b

// Router computes the partitions of rows under a scheme, for one goroutine.
type Router struct {
	scheme layout.Scheme
	seed   int64
	hasher layout.Hasher
	keyed  *tupleRouter
	bytes  []byteKeys
	// entries has, for each key, the hashes of its dictionary's strings.
	entries []entryHashes
	hashes  []uint64
	labels  []uint32
	live    vector.Selection
	parts   []vector.Selection
}

// NewRouter returns a router.
func NewRouter(scheme layout.Scheme) *Router {
	r := &Router{scheme: scheme, seed: routerSeed}
	if scheme.Family.IsBucketing() {
		r.hasher = layout.NewHasher(scheme.Family, scheme.Keys)
		return r
	}
	if scheme.Family == layout.Keyed {
		r.keyed = newTupleRouter(scheme)
		return r
	}
	r.entries = make([]entryHashes, len(scheme.Keys))
	for _, t := range scheme.Keys {
		r.bytes = append(r.bytes, newByteKeys(t))
	}
	return r
}

// NewPieceRouter returns a router that spreads the rows of any one partition over count pieces.
func NewPieceRouter(keyTypes []types.Type, count int) *Router {
	r := NewRouter(layout.Scheme{Family: layout.PailHash, Keys: keyTypes, Count: count})
	r.seed = pieceSeed
	return r
}

// Labels returns the partition of each selected row, indexed by row.
func (r *Router) Labels(keys []*vector.Vector, rows vector.Selection) []uint32 {
	r.labels = vector.Resize(r.labels, rows.Span())
	if r.hasher != nil {
		r.hasher.Buckets(keys, rows, r.scheme.Count, r.labels)
		return r.labels
	}
	if r.keyed != nil {
		r.keyed.label(keys, rows, r.labels)
		return r.labels
	}
	if r.scheme.Family != layout.PailHash {
		r.labelEach(keys, rows)
		return r.labels
	}
	hashes := r.Hashes(keys, rows)
	for _, i := range rows {
		label, _ := bits.Mul64(mix(hashes[i], r.seed), uint64(r.scheme.Count))
		r.labels[i] = uint32(label)
	}
	return r.labels
}

// Hashes returns pail's own hash of each selected row, indexed by row.
func (r *Router) Hashes(keys []*vector.Vector, rows vector.Selection) []uint64 {
	r.hashes = vector.Resize(r.hashes, rows.Span())
	clear(r.hashes)
	for c := range keys {
		r.hashColumn(c, keys[c], vector.NotNull(keys[c:c+1], rows, &r.live))
	}
	return r.hashes
}

func (r *Router) labelEach(keys []*vector.Vector, rows vector.Selection) {
	key := make([]types.Value, len(keys))
	for _, i := range rows {
		for k, v := range keys {
			v.Load(i, &key[k])
		}
		label, _ := r.scheme.PartitionOf(key)
		r.labels[i] = uint32(label)
	}
}

func (r *Router) hashColumn(c int, v *vector.Vector, rows vector.Selection) {
	hashes := r.hashes
	switch v.Storage {
	case types.AsInt:
		for _, i := range rows {
			hashes[i] = mix(hashes[i], v.Ints[i])
		}
	case types.AsFloat:
		for _, i := range rows {
			hashes[i] = mix(hashes[i], floatWord(v.Floats[i]))
		}
	default:
		if entries := r.entries[c].of(v.Dictionary, r.bytes[c].encode == nil, len(rows)); entries != nil {
			for _, i := range rows {
				hashes[i] = mix(hashes[i], entries[v.Codes[i]])
			}
			return
		}
		for _, i := range rows {
			hashes[i] = mix(hashes[i], int64(xxh3.HashString(r.bytes[c].at(v, i))))
		}
	}
}

// entryHashes are those of one dictionary's strings.
type entryHashes struct {
	dictionary *vector.Dictionary
	hashes     []int64
}

// of returns nil unless a dictionary's strings are keys as they are, and are no more than the rows that use them.
func (e *entryHashes) of(d *vector.Dictionary, bytewise bool, rows int) []int64 {
	if d == nil || d.Partial || !bytewise || d != e.dictionary && len(d.Values) > rows {
		return nil
	}
	if d != e.dictionary {
		e.dictionary, e.hashes = d, e.hashes[:0]
		for _, s := range d.Values {
			e.hashes = append(e.hashes, int64(xxh3.HashString(s)))
		}
	}
	return e.hashes
}

// Split returns the selected rows of each partition.
func (r *Router) Split(keys []*vector.Vector, rows vector.Selection) []vector.Selection {
	r.parts = SplitBy(r.Labels(keys, rows), rows, r.scheme.Count, r.parts)
	return r.parts
}

// SplitBy partitions rows by their labels, which are below count, in the memory of parts.
func SplitBy(labels []uint32, rows vector.Selection, count int, parts []vector.Selection) []vector.Selection {
	if count > cap(parts) {
		parts = vector.Extend(parts[:cap(parts)], count)
	}
	parts = parts[:count]
	for p := range parts {
		parts[p] = parts[p][:0]
	}
	for _, i := range rows {
		parts[labels[i]] = append(parts[labels[i]], i)
	}
	return parts
}

// tupleRouter finds rows' tuples among those of a keyed scheme.
type tupleRouter struct {
	scheme      layout.Scheme
	finder      *Finder
	tuples      []*vector.Vector
	transformed []*vector.Vector
	absent      vector.Selection
}

func newTupleRouter(scheme layout.Scheme) *tupleRouter {
	r := &tupleRouter{scheme: scheme, tuples: make([]*vector.Vector, len(scheme.Keys)), transformed: vector.NewVectors(len(scheme.Keys))}
	tupleTypes := make([]types.Type, len(scheme.Keys))
	for k := range tupleTypes {
		tupleTypes[k] = scheme.TupleType(k)
	}
	known, id := NewTable(tupleTypes, 0), []uint32{0}
	for _, tuple := range scheme.Tuples {
		for k, value := range tuple {
			r.transformed[k].Fill(tupleTypes[k], value, 1)
		}
		known.Insert(r.transformed, vector.All(1), id)
	}
	r.finder = known.NewFinder()
	return r
}

func (r *tupleRouter) label(keys []*vector.Vector, rows vector.Selection, labels []uint32) {
	for k, transform := range r.scheme.Transforms {
		if r.tuples[k] = keys[k]; transform.Kind != layout.Identity {
			r.tuples[k] = r.transformed[k]
			r.tuples[k].Reset(r.scheme.TupleType(k).Storage(), rows.Span())
			for _, i := range rows {
				r.tuples[k].Set(i, transform.Apply(r.scheme.Keys[k], keys[k].Value(i)))
			}
		}
	}
	r.absent = rows.Without(r.finder.Find(r.tuples, rows, labels), r.absent)
	for _, i := range r.absent {
		labels[i] = uint32(len(r.scheme.Tuples))
	}
}
