package files

import (
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// dropped counts the malformed records that one scan leaves out of one file, over all of the file's splits.
type dropped struct {
	warnings *warnings
	path     string
	splits   int

	mu      sync.Mutex
	records int64
	closed  int
}

func (d *dropped) add(records int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.records += records
}

// close warns once the file's last split is read, or once the scan has stopped early.
func (d *dropped) close(early bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed++; d.records == 0 || !early && d.closed%d.splits != 0 {
		return
	}
	noun := "records"
	if d.records == 1 {
		noun = "record"
	}
	d.warnings.send(sqlerr.New(sqlerr.Warning, "dropped %d malformed %s of file %q", d.records, noun, d.path))
	d.records = 0
}
