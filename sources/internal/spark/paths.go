package spark

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/pail/pail/sources/internal/storage"
)

// Paths say where Spark sees what pail reads. They are by pail's prefixes, which have no final slash.
// An empty value says that Spark does not see one.
type Paths map[string]string

// mapping finds the = before TO, since a folder's name may have one too.
var mapping = regexp.MustCompile(`^(.+?)=((?:/|file:/|[a-z][a-z0-9+.-]*://[^/]).*)?$`)

// ParsePaths reads mappings of the form FROM=TO. Its errors quote nothing, as a URL may hold a key.
func ParsePaths(mappings []string) (Paths, error) {
	paths := Paths{}
	for _, text := range mappings {
		parts := mapping.FindStringSubmatch(text)
		if parts == nil {
			return nil, errors.New("--spark-path takes FROM=TO, where TO is an absolute path, a URL with a host or bucket, or empty")
		}
		from, err := storage.Locate(parts[1])
		if err != nil {
			return nil, fmt.Errorf("--spark-path: %w", err)
		}
		to := parts[2]
		if local, ok := strings.CutPrefix(to, "file:"); ok {
			to = "/" + strings.TrimLeft(local, "/")
		}
		if to != "" {
			to = strings.TrimRight(to, "/") + "/"
		}
		paths[strings.TrimSuffix(from, "/")] = to
		// The lake's files are known by their real paths.
		if target, err := filepath.EvalSymlinks(from); err == nil && filepath.IsAbs(from) {
			paths[strings.TrimSuffix(target, "/")] = to
		}
	}
	return paths, nil
}

// location is a file as Spark sees it.
type location struct {
	// system is a scheme and an authority, such as s3a://bucket. It is empty for the local one.
	system, path string
}

// locate goes by the longest prefix that is mapped. A file under none is where pail has it, if it is shared.
func (p Paths) locate(file string, shared bool) (location, error) {
	seen, mapped := file, false
	for end := len(file); end >= 0 && !mapped; end = strings.LastIndexByte(file[:end], '/') {
		var to string
		if to, mapped = p[file[:end]]; mapped && to == "" {
			return location{}, fmt.Errorf("--spark-path says that it does not see %q", file[:end]+"/")
		} else if mapped {
			seen = strings.TrimSuffix(to+strings.TrimPrefix(file[end:], "/"), "/")
		}
	}
	l := location{path: seen}
	if scheme, rest, ok := strings.Cut(seen, "://"); ok && !strings.HasPrefix(seen, "/") {
		authority, key, _ := strings.Cut(rest, "/")
		switch {
		case mapped:
		case scheme == "s3":
			scheme = "s3a"
		case scheme != "gs" && !strings.Contains(authority, "@"):
			return l, fmt.Errorf("it needs the name of the account of %s://%s, which --spark-path can give", scheme, authority)
		}
		l = location{scheme + "://" + authority, "/" + key}
	}
	switch {
	case !mapped && !shared:
		return l, errors.New("its files are in the data directory, which no --spark-path names")
	case !nameable(l.path):
		return l, fmt.Errorf("it would skip or reject the name of file %q", file)
	}
	return l, nil
}

// wildcard is what makes Spark take a path for a pattern, which no option of Spark Connect's prevents.
var wildcard = regexp.MustCompile(`[\\{}[\]*?]`)

// nameable reports whether Spark can be made to read a file. Hadoop cleans each path, and takes
// a colon in a name, or anywhere in a pattern, for a scheme's.
func nameable(file string) bool {
	name := path.Base(file)
	hidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_")
	colon := strings.Contains(name, ":") || strings.Contains(file, ":") && wildcard.MatchString(file)
	return !hidden && !colon && path.Clean(file) == file
}

// root is what a path follows in a URL.
func (l location) root() string {
	if l.system == "" {
		return "file://"
	}
	return l.system
}

// pattern matches just the file.
func (l location) pattern() string { return l.root() + wildcard.ReplaceAllString(l.path, `\$0`) }

// uri is the file as _metadata.file_path gives it: escaped as java.net.URI does.
func (l location) uri() string {
	uri := []byte(strings.TrimSuffix(l.root(), "//"))
	for _, r := range l.path {
		plain := r > ' ' && r < unicode.MaxASCII && !strings.ContainsRune("\"#%<>?[\\]^`{|}", r)
		if plain || r > unicode.MaxASCII && !unicode.In(r, unicode.Cc, unicode.Z) {
			uri = append(uri, string(r)...)
			continue
		}
		for _, b := range []byte(string(r)) {
			uri = fmt.Appendf(uri, "%%%02X", b)
		}
	}
	return string(uri)
}
