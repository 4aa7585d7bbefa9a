package warnings

import (
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// Dropped counts the malformed records that one scan leaves out of one file, over all of the file's splits.
type Dropped struct {
	sender *Sender
	path   string
	splits int

	mu      sync.Mutex
	records int64
	closed  int
}

// NewDropped returns the counter for a file that is read in so many splits.
func (s *Sender) NewDropped(path string, splits int) *Dropped {
	return &Dropped{sender: s, path: path, splits: splits}
}

// Add counts more records.
func (d *Dropped) Add(records int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.records += records
}

// CloseSplit follows the reading of a split. It warns once the file's last split is read, or once the scan has stopped early.
func (d *Dropped) CloseSplit(early bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed++; d.records == 0 || !early && d.closed%d.splits != 0 {
		return
	}
	noun := "records"
	if d.records == 1 {
		noun = "record"
	}
	d.sender.send(sqlerr.New(sqlerr.Warning, "dropped %d malformed %s of file %q", d.records, noun, d.path))
	d.records = 0
}
