package sources

import (
	"cmp"
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/mount"
)

func browse(server string, session connector.Session, s *connector.Statement, question mount.Question) error {
	browser, ok := session.(connector.Browser)
	if !ok {
		return sqlerr.Unsupported("mounting server %q", server)
	}
	return question(browser, s)
}

// look asks in the statement's own session.
func (s *Snapshot) look(server string, question mount.Question) error {
	session, err := s.session(server)
	if err != nil {
		return err
	}
	return browse(server, session, s.forConnectors(), question)
}

// askInNewSession opens a new session for each request to a server. So any goroutine may make one, even after binding has ended
// and its context is done. Only a cancel or a timeout of the statement interrupts a request.
func (c *Catalog) askInNewSession(d catalog.Definitions, access *Access) mount.Ask {
	return func(server string, question mount.Question) error {
		ctx, cancel := context.WithCancelCause(context.WithoutCancel(access.Context))
		defer cancel(nil)
		defer context.AfterFunc(access.Context, func() {
			if cause := context.Cause(access.Context); sqlerr.Is(cause, sqlerr.QueryCanceled) {
				cancel(cause)
			}
		})()
		view := c.newReadView()
		defer view.release()
		session, err := view.session(d, server, access)
		if err != nil {
			return err
		}
		return browse(server, session, view.statement(ctx, d, access, access.tell), question)
	}
}

// mount checks that there is something to mount. A start-up file only warns of a server that is down, so that pail still starts.
func (d definer) mount(c *statement.Mount) error {
	s := d.s
	if c.Server == "" || c.Database == "" && c.Schema != "" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "pail.mount needs a server and, for a schema, its database")
	}
	if _, _, err := s.catalog.connectors.Wrapper(s.names.Definitions, c.Server); err != nil {
		return err
	}
	s.catalog.delays.End(c.Server)
	if c.Database == "" {
		parts, err := s.mounted.Parts(c.Server)
		if err := d.unlessOutage(err); err != nil {
			return err
		}
		return d.edit(func(e *catalog.Editor) error { return e.MountServer(c.Server, parts) })
	}
	m := catalog.Mount{Server: c.Server, Database: c.Database, Schema: format.Clip(cmp.Or(c.Schema, c.Database))}
	if c.Schema != "" && !s.names.HasSchema(m.Schema) {
		return sqlerr.From(catalog.NoSchema(m.Schema)).WithHint("Create it first, or leave it out to keep the database's name.")
	}
	err := s.look(c.Server, func(b connector.Browser, st *connector.Statement) error {
		_, err := b.Tables(st, c.Database)
		return err
	})
	if err := d.unlessOutage(err); err != nil {
		return err
	}
	return d.edit(func(e *catalog.Editor) error { return e.Mount(m) })
}

func (d definer) unlessOutage(err error) error {
	if err == nil || !d.s.access.Transient {
		return err
	}
	const connectionException = "08"
	e := sqlerr.From(err)
	if e.Code != sqlerr.IOError && e.Code[:2] != connectionException {
		return err
	}
	d.s.access.tell(sqlerr.New(sqlerr.Warning, "%s", e.Message).WithDetail("It is mounted, and its tables show once it answers."))
	return nil
}

// unmount takes a lone name for a server's, if no schema of that name is mounted.
func (d definer) unmount(c *statement.Unmount) error {
	return d.edit(func(e *catalog.Editor) error {
		switch {
		case c.Schema != "" && c.Server != "":
			return sqlerr.New(sqlerr.InvalidParameterValue, "pail.unmount takes a schema or a server, and not both")
		case c.Schema == "" || e.Server(c.Schema) != nil && !e.RecordsMountOn(c.Schema):
			return e.UnmountServer(cmp.Or(c.Server, c.Schema))
		}
		return e.Unmount(c.Schema)
	})
}
