package system

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// relation is one of the catalog's, as a View shows it. It implements function.Relation.
type relation struct {
	*catalog.Relation
	view   *View
	name   statement.Name
	schema schema
	oid    uint32
	// builtin is set for the system's own.
	builtin *definition
	// index and table are set for an index.
	index *statement.Index
	table *relation

	inferring sync.Once
	inferred  []statement.ColumnDefinition
}

// columns opens the table, unless they are declared.
func (r *relation) columns(ctx context.Context) []statement.ColumnDefinition {
	if r.Sequence != nil {
		return SequenceColumns
	}
	if len(r.Columns) > 0 || r.Kind != statement.ForeignTableObject {
		return r.view.CurrentColumns(r.Columns)
	}
	r.inferring.Do(func() {
		for _, c := range r.view.Tables.Columns(ctx, r.Relation) {
			r.inferred = append(r.inferred, statement.ColumnDefinition{Name: c.Name, Type: c.Type})
		}
	})
	return r.inferred
}

// attnum is a column's ID or, if it has none, its place counted from 1.
func attnum(c statement.ColumnDefinition, place int) int { return cmp.Or(c.ID, place+1) }

func (r *relation) isView() bool { return r.builtin != nil && r.builtin.isView || r.View != nil }

func (r *relation) writable() bool { return r.builtin == nil && r.Kind == statement.TableObject }

// options say where a table's files are, and how they are laid out.
func (r *relation) options() []string {
	options := spelled(r.Options)
	if m := r.Materialized; m != nil && m.Every > 0 {
		options = append(options, statement.RefreshEvery+"="+codec.Format(types.Interval, intervalOf(m.Every), codec.DefaultStyle()))
	}
	return options
}

// reloptions are its options, but for those that a replayed CREATE TABLE must not have: the folder of a managed table, which
// the new one may not share, and a foreign table's, which pg_foreign_table has.
func (r *relation) reloptions() []string {
	switch options := r.options(); {
	case !r.view.isReplayed():
		return options
	case r.Kind == statement.ForeignTableObject:
		return nil
	default:
		return slices.DeleteFunc(options, func(option string) bool {
			// A materialized view gets this option by itself, and PostgreSQL would refuse it.
			return strings.HasPrefix(option, "location=") || r.Materialized != nil && option == "keep_snapshots=1"
		})
	}
}

// shownACL is nil for one that is as an object of its kind begins with. Those of sequences and functions are always recorded.
func (r *relation) shownACL() authz.ACL {
	p := r.protection()
	if r.index != nil || !r.IsListed() && slices.Equal(p.ACL, authz.Initial(r.Kind, p.Owner)) {
		return nil
	}
	return p.ACL
}

// kind is pg_class's relkind.
func (r *relation) kind() string {
	switch {
	case r.isView():
		return "v"
	case r.Materialized != nil:
		return "m"
	case r.IsType():
		return "c"
	case r.index != nil:
		return "i"
	case r.Sequence != nil:
		return "S"
	case r.server() != "" && r.view.isReplayed():
		return "f"
	}
	return "r"
}

// object is that of its table, for an index.
func (r *relation) object() authz.Object { return authz.Relation(cmp.Or(r.table, r).name) }

func (r *relation) protection() *authz.Protection { return r.view.Access.Protection(r.object()) }

func (r *relation) owner() string { return r.protection().Owner }

func (r *relation) partOID(place int) uint32 { return r.view.IDs.Part(r.oid, place) }

// comment takes a column's attnum, or 0 for the relation.
func (r *relation) comment(column int) string {
	if r.index != nil {
		return choose(column == 0, r.index.Comment, "")
	}
	comments := r.view.Comments(r.name)
	if column == 0 || len(comments) == 0 {
		return comments[""]
	}
	if names := r.ColumnNames(context.Background()); 0 < column && column <= len(names) && names[column-1] != "" {
		return comments[names[column-1]]
	}
	return ""
}

// reads lists the relations that a view names.
func (r *relation) reads() (all []*relation) {
	if r.Query() == nil {
		return nil
	}
	for _, use := range r.Query().Uses {
		if used := r.view.loaded().byName[use.Name]; used != nil && !slices.Contains(all, used) {
			all = append(all, used)
		}
	}
	return all
}

// readColumns lists the columns of a relation that a view reads.
func (r *relation) readColumns(ctx context.Context, used *relation) (read []column) {
	for place, now := range used.columns(ctx) {
		if slices.ContainsFunc(r.Query().Uses, func(use statement.Use) bool {
			return use.Name == used.name && slices.ContainsFunc(use.Columns, func(c statement.UsedColumn) bool { return c.Read && use.Is(c, used.ID, now) })
		}) {
			read = append(read, column{now, used, attnum(now, place)})
		}
	}
	return read
}

func (r *relation) Visible() bool { return r.view.search(statement.Name{Name: r.name.Name}) == r }

func (r *relation) Temporary() bool { return r.name.Schema == catalog.TemporarySchema }

func (r *relation) ColumnNames(ctx context.Context) []string {
	columns := r.columns(ctx)
	names := make([]string, max(len(columns), r.LastColumn))
	for place, c := range columns {
		names[attnum(c, place)-1] = c.Name
	}
	return names
}

func (r *relation) Bytes() int64 {
	if r.builtin != nil || r.View != nil || r.index != nil || r.Sequence != nil {
		return 0
	}
	return r.view.Tables.Bytes(r.Relation)
}
