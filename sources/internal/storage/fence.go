package storage

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

// Fence says which locations SQL may name. A nil Fence allows all.
type Fence struct {
	// Allowed and Denied are folders or files whose links are resolved. Denied wins.
	Allowed, Denied []string
}

// Check fails with 42501 unless path, once its links are followed, is inside the fence.
func (f *Fence) Check(system System, path string) error {
	if f == nil {
		return nil
	}
	return f.checkTarget(path, system.Resolve(path))
}

// deniesName spares the plain files of an allowed folder a full check, unless one has the name of something denied.
func (f *Fence) deniesName(name string) bool {
	return f != nil && slices.ContainsFunc(f.Denied, func(denied string) bool { return strings.HasSuffix(denied, name) })
}

func (f *Fence) checkTarget(path, target string) error {
	if f == nil {
		return nil
	}
	holds := func(folder string) bool {
		return target == folder || strings.HasPrefix(target, strings.TrimSuffix(folder, "/")+"/")
	}
	if slices.ContainsFunc(f.Allowed, holds) && !slices.ContainsFunc(f.Denied, holds) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for location %q", path).
		WithHint("SQL may name only locations under the lake, or under one given to --allow.")
}
