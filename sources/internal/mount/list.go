package mount

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parallel"
)

// databasesAtOnce is how many of one server's are listed side by side.
const databasesAtOnce = 8

// ask puts a listing's question, unless the server has failed one. A database that is closed to the user fails only itself.
func (n *Namespace) ask(server string, question Question) error {
	n.mu.Lock()
	err := n.failures[server]
	n.mu.Unlock()
	if err = cmp.Or(err, n.Listing.Delays.recent(server)); err == nil && n.List != nil {
		start := time.Now()
		if err = guarded(func() error { return n.List(server, question) }); err == nil || isRefusal(err) {
			return err
		}
		n.Listing.Delays.note(server, err, time.Since(start))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failures == nil {
		n.failures = map[string]error{}
	}
	n.failures[server] = err
	return err
}

func guarded(work func() error) (err error) {
	defer sqlerr.Recover(&err)
	return work()
}

func isRefusal(err error) bool {
	return sqlerr.Is(err, sqlerr.InsufficientPrivilege) || sqlerr.Is(err, sqlerr.InvalidSchemaName)
}

// warnOf tells of a server's first failure in a listing.
func (n *Namespace) warnOf(server string, errs ...error) {
	err := cmp.Or(errs...)
	if err == nil || n.Warn == nil || sqlerr.Is(err, sqlerr.QueryCanceled) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.warned == nil {
		n.warned = map[string]bool{}
	}
	if !n.warned[server] {
		n.warned[server] = true
		n.Warn(sqlerr.New(sqlerr.Warning, "tables of server %q are left out of the listing", server).WithDetail("%s", sqlerr.From(err).Message))
	}
}

// Parts returns a mount for each of a server's databases.
func (n *Namespace) Parts(server string) (parts []catalog.Mount, err error) {
	l := n.Listing
	names, known := recall(l, &l.databases, server)
	if !known {
		err := n.ask(server, func(b connector.Browser, s *connector.Statement) (err error) {
			names, err = b.Databases(s)
			return err
		})
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		names = remember(l, &l.databases, server, names)
	}
	for _, name := range names {
		parts = append(parts, catalog.Mount{Server: server, Database: name, Schema: format.Clip(name), Kind: catalog.PartOfServer})
	}
	return parts, nil
}

// Databases implements catalog.Remote.
func (n *Namespace) Databases(servers []string) (found []catalog.Mount, failed []string) {
	parts, errs := make([][]catalog.Mount, len(servers)), make([]error, len(servers))
	parallel.Wide(len(servers), len(servers), func(i int) { parts[i], errs[i] = n.Parts(servers[i]) })
	for i, server := range servers {
		n.warnOf(server, errs[i])
		if errs[i] != nil {
			failed = append(failed, server)
		}
	}
	return slices.Concat(parts...), failed
}

// Database implements catalog.Remote. A server that is down does not hide another's database.
func (n *Namespace) Database(servers []string, schema string) *catalog.Mount {
	var outage error
	for _, server := range servers {
		parts, err := n.Parts(server)
		if i := slices.IndexFunc(parts, func(m catalog.Mount) bool { return m.Schema == schema }); i >= 0 {
			return &parts[i]
		}
		outage = cmp.Or(outage, err)
	}
	n.fail(outage)
	return nil
}

// tables returns the names of a database's, in order. One that has been dropped has none.
func (n *Namespace) tables(m catalog.Mount) ([]string, error) {
	l := n.Listing
	names, known := recall(l, &l.tables, databaseOf(m))
	if known {
		return names, nil
	}
	err := n.ask(m.Server, func(b connector.Browser, s *connector.Statement) (err error) {
		names, err = b.Tables(s, m.Database)
		return err
	})
	if err != nil && !sqlerr.Is(err, sqlerr.InvalidSchemaName) {
		return nil, err
	}
	slices.Sort(names)
	return remember(l, &l.tables, databaseOf(m), slices.Compact(names)), nil
}

// Relations implements catalog.Remote. It asks all the servers at once.
func (n *Namespace) Relations(mounts []catalog.Mount) []*catalog.Relation {
	byServer := map[string][]int{}
	for i, m := range mounts {
		byServer[m.Server] = append(byServer[m.Server], i)
	}
	found := make([][]*catalog.Relation, len(mounts))
	var servers sync.WaitGroup
	for server, own := range byServer {
		servers.Go(func() {
			errs := make([]error, len(own))
			parallel.Wide(databasesAtOnce, len(own), func(i int) { found[own[i]], errs[i] = n.relations(mounts[own[i]]) })
			n.warnOf(server, errs...)
		})
	}
	servers.Wait()
	return slices.Concat(found...)
}

func (n *Namespace) relations(m catalog.Mount) (all []*catalog.Relation, err error) {
	l := n.Listing
	names, err := n.tables(m)
	for len(names) > 0 {
		alike := 1
		for alike < len(names) && format.Clip(names[alike]) == format.Clip(names[0]) {
			alike++
		}
		r := l.relation(m, names[:alike])
		if r = remember(l, &l.relations, mountedName{databaseOf(m), r.Name}, r); r != nil {
			all = append(all, r)
		}
		names = names[alike:]
	}
	pending := n.pending(m)
	all = slices.DeleteFunc(all, func(r *catalog.Relation) bool {
		_, changed := pending[r.Name.Name]
		return changed
	})
	for _, r := range pending {
		if r != nil {
			all = append(all, r)
		}
	}
	return all, err
}
