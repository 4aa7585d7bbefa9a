package heap

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// mappingFlags returns what the kernel lists for the mapping that holds an address.
func mappingFlags(t *testing.T, address uintptr) []string {
	t.Helper()
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	holds := false
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x ", &from, &to); err == nil {
			holds = from <= address && address < to
		} else if flags, ok := strings.CutPrefix(line, "VmFlags:"); ok && holds {
			return strings.Fields(flags)
		}
	}
	return nil
}

// This fails if a release of Go begins to unmap, or to avoid, the block that was freed.
func TestLaterAllocationsLieWhereHugePagesWereAdvised(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("the kernel has no huge pages")
	}
	adviseHugePages(256 << 20)
	later := make([]byte, 64<<20)
	if flags := mappingFlags(t, uintptr(unsafe.Pointer(&later[len(later)/2]))); !slices.Contains(flags, "hg") {
		t.Errorf("the mapping has the flags %v, and not hg", flags)
	}
}
