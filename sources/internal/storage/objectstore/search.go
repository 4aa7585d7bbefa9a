package objectstore

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pail/pail/sources/internal/storage"
)

// Search implements storage.Store.
//
// A store finds keys only by their exact bytes, and a name has too many spellings to ask for each. So this is a skip scan:
// each page begins at the first spelling that the pages so far have not passed. For "sales" among many names in lower case,
// the page from "SALES" may end at "city", and then the next begins at "sALES". That takes two or three requests as a rule,
// and no more than about one for each letter.
func (s *Store) Search(ctx context.Context, folder string, stem storage.Stem) ([]storage.Entry, error) {
	var found []storage.Entry
	collect := func(entries []storage.Entry) {
		for _, e := range entries {
			if stem.Matches(e.Name()) && !slices.ContainsFunc(found, func(f storage.Entry) bool { return f.Path == e.Path && f.Folder == e.Folder }) {
				found = append(found, e)
			}
		}
	}
	tree, err := s.smallTree(ctx, folder)
	if whole, ok := s.recent.find(ctx, folder, func(q question, _ listing) bool { return q.kind == askFolder }); ok && tree == nil {
		tree = whole.tree
	}
	if tree == nil && err == nil && s.unsorted {
		tree, err = s.askAll(ctx, folder, askFolder)
	}
	if tree != nil || err != nil || strings.ContainsFunc(stem.Text, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
		collect(tree[folder]) // no location has a name with such a character
		return found, err
	}
	spellings := spellingsOf(stem)
	// The first page of a deep folder's keys may already have passed every spelling.
	first, passed := s.recent.find(ctx, folder, func(q question, l listing) bool {
		_, more := spellings.next(l.last)
		return q == question{kind: askFlatPage} && !more && !mayFollow(stem, l.last)
	})
	if passed {
		collect(first.tree[folder])
		return found, nil
	}
	for page, more := (listing{}), true; more; more = page.token != "" {
		next, ok := spellings.next(page.last)
		if !ok {
			break
		}
		if page, err = s.pageAfter(ctx, folder, max(page.last, justBefore(next)), page); err != nil {
			return nil, err
		}
		collect(page.tree[folder])
		if page.token != "" && mayFollow(stem, page.last) {
			tree, err = s.askAll(ctx, folder, askFolder)
			collect(tree[folder])
			return tidy(found), err
		}
	}
	return tidy(found), nil
}

// mayFollow reports whether a store that walks directories lists a stem after a key which its bytes precede,
// as it does "sales-eu" after "sales/1.csv".
func mayFollow(stem storage.Stem, key string) bool {
	folder, _, inFolder := strings.Cut(key, "/")
	rest, longer := strings.CutPrefix(stem.Text, strings.ToLower(folder))
	return inFolder && longer && rest != "" && rest[0] < '/'
}

// pageAfter returns a page of a folder's entries that has those which follow a name.
// The first time, it may be the folder's first page instead.
func (s *Store) pageAfter(ctx context.Context, folder, after string, last listing) (listing, error) {
	page, ok := s.recent.find(ctx, folder, func(q question, l listing) bool {
		return q.kind == askPage && q.after <= after && (l.token == "" || l.last > after)
	})
	if ok {
		return page, nil
	}
	token := ""
	if _, wide := s.wide.Load(folder); !wide {
		after = "" // one page may serve every name
	} else if after == last.last {
		token = last.token
	}
	page, err := s.askPage(ctx, folder, question{askPage, after}, token)
	if page.token != "" {
		s.wide.Store(folder, true)
	}
	return page, err
}

// spellings has, for each character of a stem, the ways to write it, in order. The last place says what may follow.
type spellings [][]string

func spellingsOf(stem storage.Stem) (s spellings) {
	for _, lower := range stem.Text {
		ways := []string{string(lower)}
		for r := unicode.SimpleFold(lower); r != lower; r = unicode.SimpleFold(r) {
			if unicode.ToLower(r) == lower {
				ways = append(ways, string(r))
			}
		}
		if lower == 'i' { // the one capital that does not fold to its lower case
			ways = append(ways, "İ")
		}
		slices.Sort(ways)
		s = append(s, ways)
	}
	if !stem.Clipped {
		s = append(s, []string{"", ".", "/"})
	}
	return s
}

// next returns the first spelling that a key after the given one may begin with.
func (s spellings) next(after string) (string, bool) {
	if len(s) == 0 {
		return "", true
	}
	for _, way := range s[0] {
		if rest, ok := strings.CutPrefix(after, way); ok && way != "" {
			if tail, ok := s[1:].next(rest); ok {
				return way + tail, true
			}
		} else if way > after {
			for _, ways := range s[1:] {
				way += ways[0]
			}
			return way, true
		}
	}
	return "", false
}

// justBefore returns a name that sorts a little before the given one, for a page to begin after.
func justBefore(name string) string {
	r, size := utf8.DecodeLastRuneInString(name)
	if r--; r == '/' { // which would put it in a subfolder
		r--
	}
	name = name[:len(name)-size]
	if size == 0 || !unicode.IsPrint(r) {
		return name
	}
	return name + string(r) + "~"
}
