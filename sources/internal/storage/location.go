package storage

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	objectScheme = "s3://"
	// remoteWidth is how many objects are worth waiting for at a time.
	remoteWidth = 32
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// Locate returns a location's one spelling: an absolute path, or s3://BUCKET/KEY with no "." or ".." in it.
func Locate(location string) (string, error) {
	location = strings.TrimPrefix(location, "file://")
	scheme, rest, ok := strings.Cut(location, "://")
	if !ok || strings.Contains(scheme, "/") {
		absolute, err := filepath.Abs(location)
		return absolute, Failure("find", location, err)
	}
	if !slices.Contains([]string{"s3", "s3a", "s3n"}, strings.ToLower(scheme)) {
		return "", sqlerr.Unsupported("a location in %s://", scheme)
	}
	return locateObject(rest)
}

// locateObject takes a key as it is written: it is not URL-encoded.
func locateObject(location string) (string, error) {
	bucket, key, _ := strings.Cut(location, "/")
	if !bucketName.MatchString(bucket) { // it is not quoted, as it may be KEY:SECRET@BUCKET
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "an s3:// location must begin with the name of a bucket").
			WithHint("The endpoint and the credentials come from the AWS_* variables and files.")
	}
	names := []string{bucket}
	for name := range strings.SplitSeq(key, "/") {
		switch {
		case name == ".":
		case name == "..":
			names = names[:max(len(names)-1, 1)]
		// Some stores take a backslash for a slash.
		case slices.Contains(strings.Split(name, `\`), ".."), !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl):
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "invalid name %q in an s3:// location", name)
		default:
			names = append(names, name)
		}
	}
	return objectScheme + strings.TrimRight(strings.Join(names, "/"), "/"), nil
}

// IsRemote reports whether a path is in an object store.
func IsRemote(path string) bool { return strings.HasPrefix(path, objectScheme) }

// Width is how many files like that at a path should be worked on at a time.
func Width(path string) int {
	if IsRemote(path) {
		return max(remoteWidth, cores.Count())
	}
	return cores.Count()
}

// Parent returns the folder that holds a path. A root is its own.
func Parent(child string) string {
	if !IsRemote(child) {
		return path.Dir(child)
	}
	if slash := strings.LastIndexByte(child, '/'); slash >= len(objectScheme) {
		return child[:slash]
	}
	return child
}

func splitObject(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, objectScheme), "/")
	return bucket, key
}
