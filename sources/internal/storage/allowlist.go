package storage

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// AllowList says which locations SQL may name. A nil AllowList allows all.
type AllowList struct {
	// Allowed and Denied are folders or files whose links are resolved. Denied wins.
	Allowed, Denied []string
	// withheld has the folders and files of tables with row security. With everywhere, all else is allowed.
	withheld   map[string]bool
	everywhere bool
}

// Guards makes allow lists that withhold further paths. The caches of tables tell lists apart by their addresses,
// so it gives the same list for the same paths. The zero value is ready, and safe for concurrent use.
type Guards struct {
	mutex sync.Mutex
	made  map[guard]*AllowList
}

type guard struct {
	base  *AllowList
	paths [sha256.Size]byte
}

// Withholding returns a list that refuses some folders and files too, whose links are resolved. base may be nil.
func (g *Guards) Withholding(base *AllowList, paths []string) *AllowList {
	const mostKept = 64
	list := &AllowList{everywhere: base == nil, withheld: map[string]bool{}}
	if base != nil {
		list.Allowed, list.Denied = base.Allowed, base.Denied
	}
	digest := sha256.New()
	for _, path := range slices.Sorted(slices.Values(paths)) { // a folder comes before all that it holds
		if !list.withholds(path) {
			list.withheld[strings.TrimSuffix(path, "/")] = true
			digest.Write([]byte(path + "\x00"))
		}
	}
	key := guard{base, [sha256.Size]byte(digest.Sum(nil))}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.made[key] == nil {
		if g.made == nil || len(g.made) == mostKept {
			g.made = map[guard]*AllowList{}
		}
		g.made[key] = list
	}
	return g.made[key]
}

func (f *AllowList) withholds(path string) bool {
	for end := len(path); end > 0 && len(f.withheld) > 0; end = strings.LastIndexByte(path[:end], '/') {
		if f.withheld[path[:end]] {
			return true
		}
	}
	return false
}

// Check fails with 42501 unless path, once its links are followed, is inside the allow list.
func (f *AllowList) Check(system Store, path string) error {
	if f == nil {
		return nil
	}
	return f.CheckTarget(path, system.Resolve(path))
}

// DeniesName reports whether a plain file of this name needs a full Check, even though its folder has passed one.
func (f *AllowList) DeniesName(name string) bool {
	named := func(denied string) bool { return strings.HasSuffix(denied, name) }
	return f != nil && (len(f.withheld) > 0 || slices.ContainsFunc(f.Denied, named))
}

// CheckTarget is Check for a path whose links lead to target.
func (f *AllowList) CheckTarget(path, target string) error {
	if f == nil {
		return nil
	}
	holds := func(folder string) bool {
		return target == folder || strings.HasPrefix(target, strings.TrimSuffix(folder, "/")+"/")
	}
	if f.withholds(target) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for the files of a table with row security").
			WithHint("Query the table by its name.")
	}
	if (f.everywhere || slices.ContainsFunc(f.Allowed, holds)) && !slices.ContainsFunc(f.Denied, holds) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for location %q", path).
		WithHint("SQL may name only locations under the lake, or under one given to --allow.")
}
