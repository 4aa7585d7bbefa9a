package objectstore

import (
	"context"
	"slices"

	"github.com/pail/pail/sources/internal/storage"
)

// ListAfter implements storage.Tail.
func (s *Store) ListAfter(ctx context.Context, folder, name string) (entries []storage.Entry, err error) {
	if s.unsorted {
		entries, err = s.List(ctx, folder)
		return slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Name() <= name }), err
	}
	for page := (listing{last: name}); ; {
		if page, err = s.askPage(ctx, folder, question{askPage, page.last}, page.token); err != nil {
			return nil, err
		}
		entries = append(entries, page.tree[folder]...)
		if page.token == "" {
			return tidy(entries), nil
		}
	}
}
