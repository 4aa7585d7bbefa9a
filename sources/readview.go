package sources

import (
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/mount"
	"github.com/pail/pail/sources/internal/registry"
)

// readView pins what lies outside the catalog, each part as it is first met: the lake's and the mounts' names, the files at each location,
// and a session with each server. It serves one statement or, at REPEATABLE READ and above, all those of a transaction.
type readView struct {
	catalog *Catalog
	lake    *lake.Listing
	mounts  *mount.Listing
	// files is nil until a statement opens a table.
	files *files.Pins
	// lasting is set if the view serves a whole transaction.
	lasting  bool
	sessions map[registry.Route]connector.Session
	// holders counts the statements and the transaction that use it.
	holders int
}

func (c *Catalog) newReadView() *readView {
	return &readView{catalog: c, lake: c.lake.List(), mounts: &mount.Listing{IDs: c.ids, Delays: &c.delays}, holders: 1}
}

func (v *readView) share() *readView {
	v.holders++
	return v
}

func (v *readView) release() {
	if v.holders--; v.holders == 0 {
		for _, session := range v.sessions {
			session.Close()
		}
		v.sessions = nil
		if v.files != nil {
			v.files.Release()
		}
	}
}

// statement returns what the connectors need to know of one.
func (v *readView) statement(ctx context.Context, d catalog.Definitions, access *Access, tell func(*sqlerr.Error)) *connector.Statement {
	if v.files == nil {
		v.files = v.catalog.files.Pin(v.lasting)
	}
	opener := v.files.Statement(ctx, access.Settings, tell).Through(v.catalog.storesOf(d, access))
	return &connector.Statement{Context: ctx, Files: opener, AllowList: v.catalog.allowList(access)}
}

// session returns the view's one session with a server.
func (v *readView) session(d catalog.Definitions, server string, access *Access) (connector.Session, error) {
	to := registry.RouteTo(d, server, access.user())
	if known := v.sessions[to]; known != nil {
		return known, nil
	}
	session, err := v.catalog.connectors.Connect(d, to, v.catalog.caller(access))
	if err != nil {
		return nil, err
	}
	if v.sessions == nil {
		v.sessions = map[registry.Route]connector.Session{}
	}
	v.sessions[to] = session
	return session, nil
}
