package txlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/sources/internal/evictable"
)

// Protocol says what a reader must understand.
type Protocol struct {
	ReaderVersion  int      `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

// Metadata describes a table.
type Metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	// Source is the file of the log that holds it.
	Source string `json:"-"`
}

// Vector says where a deletion vector is. It is zero for a file that has none.
type Vector struct {
	Storage string `json:"storageType"`
	// Text is the vector itself, its file's path, or its file's UUID.
	Text   string `json:"pathOrInlineDv"`
	Offset int64  `json:"offset"`
	Bytes  int64  `json:"sizeInBytes"`
	Rows   int64  `json:"cardinality"`
}

func (v Vector) is(other Vector) bool {
	return v.Storage == other.Storage && v.Text == other.Text && v.Offset == other.Offset
}

// File is a data file with its deletion vector. All the versions that have it share it.
type File struct {
	// Path is decoded. It is relative to the table's folder unless it IsAbsolute.
	Path string
	// Modified is in milliseconds since 1970.
	Size, Modified int64
	// Partition is an object of strings and nulls, by the columns' physical names.
	Partition jsonb.Value
	// Statistics is JSON's null if there are none that can be read.
	Statistics jsonb.Value
	Vector     Vector
	// Source is the file of the log that added it.
	Source string
	// Deleted holds the vector's positions, once a scan has needed them.
	Deleted evictable.Value[*roaring64.Bitmap]
}

// bytes is about the memory of a file. Its vector is counted separately, once it is loaded.
func (f *File) bytes() int64 {
	const fixed = 200
	return int64(fixed + len(f.Path) + len(f.Partition) + len(f.Statistics) + len(f.Vector.Text))
}

// removal names a file that leaves the table.
type removal struct {
	Path   string `json:"path"`
	Vector Vector `json:"deletionVector"`
}

type sidecar struct {
	Path string `json:"path"`
}

// actions are those of one file of the log that matter to a reader.
type actions struct {
	source   string
	budget   *budget
	protocol *Protocol
	metadata *Metadata
	added    []*File
	removed  []removal
	sidecars []string
	// timestamp is the in-commit timestamp, in milliseconds since 1970.
	timestamp *int64
}

// action is one line of JSON. Any other kinds and fields are ignored, as the protocol asks.
type action struct {
	Protocol *Protocol `json:"protocol"`
	Metadata *Metadata `json:"metaData"`
	Remove   *removal  `json:"remove"`
	Sidecar  *sidecar  `json:"sidecar"`
	Add      *struct {
		removal
		Size       int64              `json:"size"`
		Modified   int64              `json:"modificationTime"`
		Partition  map[string]*string `json:"partitionValues"`
		Statistics string             `json:"stats"`
	} `json:"add"`
	Commit struct {
		Timestamp *int64 `json:"inCommitTimestamp"`
	} `json:"commitInfo"`
}

// parse notes the action in a line of JSON.
func (a *actions) parse(line []byte) error {
	var parsed action
	if err := json.Unmarshal(line, &parsed); err != nil {
		return err
	}
	a.protocol, a.timestamp = cmp.Or(parsed.Protocol, a.protocol), cmp.Or(a.timestamp, parsed.Commit.Timestamp)
	switch {
	case parsed.Add != nil:
		add := parsed.Add
		return a.add(&File{
			Path: add.Path, Size: add.Size, Modified: add.Modified, Vector: add.Vector,
			Partition: objectOf(add.Partition), Statistics: parseStatistics(add.Statistics),
		})
	case parsed.Remove != nil:
		path, err := DecodePath(parsed.Remove.Path)
		a.removed = append(a.removed, removal{path, parsed.Remove.Vector})
		return cmp.Or(err, a.budget.Reserve(int64(len(line))))
	case parsed.Sidecar != nil:
		path, err := DecodePath(parsed.Sidecar.Path)
		a.sidecars = append(a.sidecars, path)
		return cmp.Or(err, a.budget.Reserve(int64(len(line))))
	case parsed.Metadata != nil:
		a.metadata, parsed.Metadata.Source = parsed.Metadata, a.source
		return a.budget.Reserve(int64(len(line)))
	}
	return nil
}

// add notes a file whose path is still encoded.
func (a *actions) add(f *File) (err error) {
	if f.Path, err = DecodePath(f.Path); err != nil {
		return err
	}
	if f.Size < 0 || f.Vector.Rows < 0 || f.Vector.Storage == "" && f.Vector != (Vector{}) {
		return fmt.Errorf("the action that adds %q is malformed", f.Path)
	}
	f.Source, a.added = a.source, append(a.added, f)
	return a.budget.Reserve(f.bytes())
}

func objectOf(members map[string]*string) jsonb.Value {
	if len(members) == 0 {
		return jsonb.Null
	}
	var b jsonb.Builder
	b.BeginObject()
	for key, value := range members {
		b.Key(key)
		if value == nil {
			b.Null()
		} else {
			b.String(*value)
		}
	}
	b.End()
	return jsonb.Value(strings.Clone(string(b.Finish())))
}

// parseStatistics forgives what it cannot read, since statistics only save work.
func parseStatistics(text string) jsonb.Value {
	if text == "" || len(text) > maxStatisticsBytes || hasLongExponent(text) {
		return jsonb.Null
	}
	parsed, err := jsonb.Parse(text)
	if err != nil {
		return jsonb.Null
	}
	return jsonb.Value(strings.Clone(string(parsed))) // without the parser's spare room
}

// hasLongExponent reports whether some JSON has a number such as 1e100000, which no column holds and jsonb would spell out.
func hasLongExponent(text string) bool {
	const maxDigits = 3
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == 'e' || c == 'E'):
			exponent := strings.TrimLeft(text[i+1:], "+-")
			if len(exponent)-len(strings.TrimLeft(exponent, "0123456789")) > maxDigits {
				return true
			}
		}
	}
	return false
}

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

// IsAbsolute reports whether a decoded path is a location of its own.
func IsAbsolute(path string) bool { return strings.HasPrefix(path, "/") || hasScheme.MatchString(path) }

// DecodePath undoes the percent-encoding of a URI in the log, and drops the several spellings of the local scheme.
func DecodePath(uri string) (string, error) {
	if uri == "" {
		return "", errors.New("an action has no path")
	}
	if rest, ok := strings.CutPrefix(uri, "file:/"); ok {
		uri = "/" + strings.TrimLeft(rest, "/")
	}
	return url.PathUnescape(uri)
}
