package system

import (
	"hash/fnv"
	"sync"
)

// The OIDs that PostgreSQL fixes.
const (
	ownerOID             = 10
	systemSchemaOID      = 11
	publicSchemaOID      = 2200
	heapOID              = 2
	internalLanguageOID  = 12
	defaultCollationOID  = 100
	cCollationOID        = 950
	defaultTablespaceOID = 1663
)

// The OIDs that pail fixes, and the first of each range that it draws from. All fit an int4, as some clients assume.
const (
	informationSchemaOID = 12404
	filesWrapperOID      = 13001
	filesServerOID       = 13002
	databaseOID          = 16384
	temporarySchemaOID   = 16385

	firstTemporaryOID = 1 << 15
	firstBuiltinOID   = 1 << 23
	firstSharedOID    = 1 << 25
	endOfOIDs         = 1 << 31
)

// Numbers draws OIDs from a hash of each object's key, so they outlast a restart without being saved.
// Of two keys that collide, the one that is met later takes the next free number. It is safe for concurrent use.
type Numbers struct {
	first, end uint32

	mutex    sync.Mutex
	assigned map[string]uint32
	taken    map[uint32]bool
}

// SharedNumbers are for the objects that all connections see.
func SharedNumbers() *Numbers { return &Numbers{first: firstSharedOID, end: endOfOIDs} }

// TemporaryNumbers are for one connection's own objects.
func TemporaryNumbers() *Numbers { return &Numbers{first: firstTemporaryOID, end: firstBuiltinOID} }

func (n *Numbers) of(key string) uint32 {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if oid, ok := n.assigned[key]; ok {
		return oid
	}
	if n.assigned == nil {
		n.assigned, n.taken = map[string]uint32{}, map[uint32]bool{}
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	for place := hash.Sum64(); ; place++ {
		if oid := n.first + uint32(place%uint64(n.end-n.first)); !n.taken[oid] {
			n.assigned[key], n.taken[oid] = oid, true
			return oid
		}
	}
}
