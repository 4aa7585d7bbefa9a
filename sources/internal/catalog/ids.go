package catalog

import (
	"hash/fnv"
	"slices"
	"strconv"
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// The ranges of IDs. All fit an int4, as some clients assume of an OID.
const (
	firstTemporaryID  = 1 << 15
	endOfTemporaryIDs = 1 << 23
	firstBuiltinID    = endOfTemporaryIDs
	firstSavedID      = 1 << 25
	endOfSavedIDs     = 1 << 30
	firstHashedID     = endOfSavedIDs
	endOfHashedIDs    = 1 << 31
)

// IDs gives out the IDs of one server. It is safe for concurrent use.
type IDs struct {
	mutex sync.Mutex
	next  uint32
	// hashed has the ID of each key that ForKey has met, from firstHashed up to endOfHashed.
	firstHashed, endOfHashed uint32
	hashed                   map[string]uint32
	taken                    map[uint32]bool
}

// NewIDs returns IDs that continue after those of the saved definitions.
func NewIDs(d Definitions) *IDs {
	ids := BuiltinIDs()
	ids.next, ids.firstHashed, ids.endOfHashed = max(d.layer(Saved).nextID, firstSavedID), firstHashedID, endOfHashedIDs
	return ids
}

// BuiltinIDs returns those for the functions and operators that are built in.
func BuiltinIDs() *IDs {
	return &IDs{firstHashed: firstBuiltinID, endOfHashed: firstSavedID, hashed: map[string]uint32{}, taken: map[uint32]bool{}}
}

// ForKey numbers an object that is not saved with an ID, such as a table of the lake. The ID is a hash
// of the key, so it outlasts a restart. Of two keys that collide, the one that is met later takes the next free number.
func (ids *IDs) ForKey(key string) uint32 {
	ids.mutex.Lock()
	defer ids.mutex.Unlock()
	if id, ok := ids.hashed[key]; ok {
		return id
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	for place := hash.Sum64(); ; place++ {
		if id := ids.firstHashed + uint32(place%uint64(ids.endOfHashed-ids.firstHashed)); !ids.taken[id] {
			ids.hashed[key], ids.taken[id] = id, true
			return id
		}
	}
}

// Part numbers something that belongs to a relation, such as its rule or a column's default.
func (ids *IDs) Part(relation uint32, place int) uint32 {
	return ids.ForKey("part " + strconv.Itoa(int(relation)) + " " + strconv.Itoa(place))
}

// RowType returns the OIDs of the type of a relation's rows, and of arrays of them.
func (ids *IDs) RowType(relation uint32) (oid, arrayOID uint32) {
	return ids.Part(relation, -1), ids.Part(relation, -2)
}

func (ids *IDs) nextSaved() (uint32, error) {
	ids.mutex.Lock()
	defer ids.mutex.Unlock()
	if ids.next == endOfSavedIDs {
		return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "the data directory has used all of its %d relation IDs", endOfSavedIDs-firstSavedID)
	}
	ids.next++
	return ids.next - 1, nil
}

// TemporaryIDs gives out the IDs of one connection's own relations. The zero value is ready.
type TemporaryIDs struct{ given uint32 }

func (ids *TemporaryIDs) next() uint32 {
	ids.given++
	return firstTemporaryID + ids.given%(endOfTemporaryIDs-firstTemporaryID)
}

// Identify gives a relation that is yet to be created its lifetime and its ID.
func (e *Editor) Identify(r *Relation, shared *IDs, own *TemporaryIDs) (err error) {
	r.Lifetime = e.reach(r)
	if r.Name.Schema == TemporarySchema {
		r.Lifetime = Temporary
	}
	if r.Lifetime == Saved {
		r.ID, err = shared.nextSaved()
		return err
	}
	var taken []uint32
	for _, other := range e.layer(r.Lifetime).relations.all() {
		taken = append(taken, other.ID)
	}
	// A start-up file makes its relations anew at each start, so their names give their IDs.
	for key := "transient " + string(keyOf(r.Name)); r.ID == 0 || slices.Contains(taken, r.ID); key += keySeparator {
		if r.Lifetime == Temporary {
			r.ID = own.next()
		} else {
			r.ID = shared.ForKey(key)
		}
	}
	return nil
}
