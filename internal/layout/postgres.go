package layout

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// PostgresSeed is the one that PostgreSQL's hash partitioning gives each type's hash function.
const PostgresSeed = 0x7a5b22367996dcfd

// PostgresHashable reports whether PostgresHashOf knows a type.
func PostgresHashable(t types.Type) bool {
	switch t.ID {
	case types.BoolID, types.Int2ID, types.Int4ID, types.Int8ID, types.DateID, types.TimeID, types.TimestampID, types.TimestamptzID,
		types.TextID, types.VarcharID, types.BpcharID, types.ByteaID, types.UUIDID:
		return true
	default:
		return false
	}
}

// postgresHash chains the hashes of the keys that are not null.
func postgresHash(keys []types.Type, values []types.Value) (hash uint64) {
	for k := range values {
		if !values[k].Null {
			hash ^= PostgresHashOf(keys[k], values[k]) + 0x49a0f4dd15e5a8e3 + hash<<54 + hash>>7
		}
	}
	return hash
}

// PostgresHashOf hashes a value as a little-endian server does, in a UTF8 database and under a deterministic collation.
func PostgresHashOf(t types.Type, v types.Value) uint64 {
	n := v.Int
	switch finite := datetime.IsFinite(n); {
	case t.ID == types.BpcharID:
		return lookup3(strings.TrimRight(v.String, " "))
	case t.Storage() == types.AsString:
		return lookup3(v.String)
	case t.ID == types.BoolID:
		n = int64(vector.Bit(v.Bool))
	case t.ID == types.DateID && finite:
		n -= datetime.PostgresEpoch
	case t.ID == types.DateID:
		n >>= 32
	}
	// The halves are folded so that an integer hashes alike at every width.
	var word [4]byte
	binary.LittleEndian.PutUint32(word[:], uint32(n)^uint32(n>>32)^uint32(n>>63))
	return lookup3(vector.Borrow(word[:]))
}

// lookup3 is Bob Jenkins's hash, as PostgreSQL seeds it and widens it to 64 bits.
func lookup3(key string) uint64 {
	start := 0x9e3779b9 + uint32(len(key)) + 3923095
	a, b, c := mix3(start+PostgresSeed>>32, start+PostgresSeed&0xffffffff, start)
	var block [12]byte
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(block[4*i:]) }
	for ; len(key) >= len(block); key = key[len(block):] {
		copy(block[:], key)
		a, b, c = mix3(a+word(0), b+word(1), c+word(2))
	}
	clear(block[copy(block[:], key):])
	a, b, c = a+word(0), b+word(1), c+word(2)<<8
	for _, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, turn), a
	}
	return uint64(a)<<32 | uint64(b) // seven turns have moved b and c here
}

func mix3(a, b, c uint32) (uint32, uint32, uint32) {
	for _, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, turn)
	}
	return a, b, c
}
