package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
)

// logEntry is one commit. In the log it is a line: the CRC-32 of its JSON in hexadecimal, a space, and the JSON.
type logEntry struct {
	// Log is that of the document which the entry follows.
	Log    string `json:"log"`
	NextID uint32 `json:"next_id"`
	// Names lose their relations, comments and protections, and then get those that follow.
	Names       []savedName       `json:"names"`
	Relations   []savedRelation   `json:"relations,omitempty"`
	Comments    []savedComment    `json:"comments,omitempty"`
	Protections []savedProtection `json:"protections,omitempty"`
}

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(data)) }

// encodeEntry returns the line for what a layer has touched.
func encodeEntry(l layer, log string) ([]byte, error) {
	entry := logEntry{Log: log, NextID: l.nextID}
	for _, name := range l.touchedNames() {
		entry.Names = append(entry.Names, savedName(name))
		if r := l.relations.get(name); r != nil {
			entry.Relations = append(entry.Relations, encodeRelation(r))
		}
		entry.Comments = append(entry.Comments, encodeComments(name, l.comments.get(name))...)
		if p := l.access.Recorded(authz.Relation(name)); p != nil {
			entry.Protections = append(entry.Protections, encodeProtection(authz.Relation(name), p))
		}
	}
	data, err := json.Marshal(entry)
	return fmt.Appendf(nil, "%s %s\n", checksum(data), data), err
}

// replay applies the entries that have a log's name. A bad last line is a commit that a crash cut short, and so never happened.
func (l *layer) replay(data []byte, log string, restore Restore) error {
	for number := 1; len(data) > 0; number++ {
		line, rest, whole := bytes.Cut(data, []byte("\n"))
		sum, text, _ := bytes.Cut(line, []byte(" "))
		var entry logEntry
		if !whole || !bytes.Equal(sum, checksum(text)) || json.Unmarshal(text, &entry) != nil {
			if len(rest) == 0 {
				return nil
			}
			return fmt.Errorf("line %d is damaged", number)
		}
		data = rest
		if entry.Log != log {
			continue
		}
		for _, name := range entry.Names {
			l.remove(statement.Name(name))
			l.comments = l.comments.without(statement.Name(name))
			l.access.Record(authz.Relation(statement.Name(name)), nil)
		}
		l.nextID = entry.NextID
		if err := cmp.Or(l.add(entry.Relations, entry.Comments, restore), l.protect(entry.Protections)); err != nil {
			return err
		}
	}
	return nil
}
