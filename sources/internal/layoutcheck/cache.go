// Package layoutcheck supports the verification of the buckets, partitions and order that a file is said to have.
// It checks that rows are sorted, and remembers the result of each check, so that a file is read for it only once.
package layoutcheck

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"github.com/pail/pail/sources/internal/storage"
)

// maxResults bounds what is remembered. Beyond it the cache is emptied, and files are checked again as needed.
const maxResults = 1 << 20

// ID identifies one claim about one version of a file.
type ID [16]byte

// NewID returns the ID of the claim that a text spells out.
func NewID(text []byte) ID {
	sum := sha256.Sum256(text)
	return ID(sum[:len(ID{})])
}

// Cache remembers which claims about files were proven and which refuted.
// The zero value keeps them in memory only. It is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	known map[ID]bool
	// log has a line for each result. One that is torn or lost costs only another check.
	log *os.File
}

// Open returns the results kept in a file, which it creates if need be.
func Open(path string) (*Cache, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, storage.Failure("read", path, err)
	}
	c := &Cache{known: map[ID]bool{}}
	for line := range bytes.Lines(data) {
		digits, result, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		id, err := hex.AppendDecode(nil, digits)
		if word := string(result); err == nil && len(id) == len(ID{}) && (word == "true" || word == "false") {
			c.known[ID(id)] = word == "true"
		}
	}
	c.log, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return c, storage.Failure("open", path, err)
}

// Close closes the file, if there is one.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := c.log
	c.log = nil
	if log == nil {
		return nil
	}
	return log.Close()
}

// Proven reports whether a claim is known to be true.
func (c *Cache) Proven(id ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known[id]
}

// Refuted reports whether a claim is known to be false.
func (c *Cache) Refuted(id ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	holds, known := c.known[id]
	return known && !holds
}

// Record saves the result of checking a claim.
func (c *Cache) Record(id ID, holds bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	full := len(c.known) >= maxResults
	if full || c.known == nil {
		c.known = map[ID]bool{}
	}
	c.known[id] = holds
	if c.log == nil {
		return
	}
	var err error
	if full {
		err = c.log.Truncate(0)
	}
	if err == nil {
		_, err = fmt.Fprintf(c.log, "%x %t\n", id, holds)
	}
	if err != nil {
		slog.Warn("could not save the result of a layout check", "error", err)
	}
}
