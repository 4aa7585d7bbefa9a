package files

import (
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// The same path can name different objects under different endpoints and logins, and a cached footer refers to the store
// that it was read through. So each scope (a set of credentials) has its own opener, pins and part of the cache.

// Through returns the statement as it opens tables whose files are reached through some store.
func (s *Statement) Through(store storage.Store) *Statement {
	if storage.ScopeOf(store) == s.opener.scope {
		return s
	}
	through := *s
	through.pins = s.pins.through(store)
	through.opener = through.pins.opener
	return &through
}

// Env is what a connector must list and read the statement's files with, if it does so itself.
func (s *Statement) Env() tableformat.Env { return s.opener.env }

func (p *Pins) through(store storage.Store) *Pins {
	if p.scopes == nil {
		p.scopes = map[string]*Pins{p.opener.scope: p}
	}
	scope := storage.ScopeOf(store)
	if p.scopes[scope] == nil {
		p.scopes[scope] = newPins(p.opener.through(store), p.lasting, p.memory, p.versions)
		p.scopes[scope].scopes = p.scopes
	}
	return p.scopes[scope]
}

// openerKey is the cache key of a scope's opener. It is reused because versions are equal only if they come from the same table format.
type openerKey struct{}

func (o *Opener) through(store storage.Store) *Opener {
	const openerBytes = 2 << 10
	if storage.ScopeOf(store) == o.root.scope {
		return o.root
	}
	env := o.env.Through(store)
	through, known := metacache.Get[*Opener](env.Cache, openerKey{})
	if !known {
		through = &Opener{config: o.config, root: o.root, readers: o.readers}
		through.adopt(env)
		metacache.Put(env.Cache, openerKey{}, through, openerBytes)
	}
	return through
}
