package vector

import "unsafe"

const (
	minChunk = 1 << 10
	maxChunk = 256 << 10
)

// Arena stores many strings in few allocations.
type Arena struct {
	chunk []byte
	bytes int64
}

// Copy returns a string equal to s that lives until Reset.
func (a *Arena) Copy(s string) string {
	if len(s) > cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, max(len(s), min(max(2*cap(a.chunk), minChunk), maxChunk)))
		a.bytes += int64(cap(a.chunk))
	}
	start := len(a.chunk)
	a.chunk = append(a.chunk, s...)
	return Borrow(a.chunk[start:])
}

// CopyBytes is Copy for a byte slice.
func (a *Arena) CopyBytes(b []byte) string { return a.Copy(Borrow(b)) }

// Reset lets the arena overwrite the strings that it returned.
func (a *Arena) Reset() {
	if cap(a.chunk) > maxChunk { // it was made for one string
		a.chunk = nil
	}
	a.chunk, a.bytes = a.chunk[:0], int64(cap(a.chunk))
}

// Bytes is the memory that the arena's strings keep alive.
func (a *Arena) Bytes() int64 { return a.bytes }

// Borrow views b as a string, which is valid while b is unchanged.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
