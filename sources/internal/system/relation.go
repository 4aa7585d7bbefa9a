package system

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
)

// relation is the system's own if builtin is set, made by SQL if defined is, and otherwise found in the lake at location.
// It implements function.Relation.
type relation struct {
	view   *View
	name   statement.Name
	schema schema
	oid    uint32

	builtin  *definition
	defined  *catalog.Relation
	location string

	inferring sync.Once
	inferred  []statement.ColumnDefinition
}

// columns opens the table's files, unless they are declared.
func (r *relation) columns(ctx context.Context) []statement.ColumnDefinition {
	switch {
	case r.builtin != nil:
		return r.builtin.columns
	case r.defined != nil && (len(r.defined.Columns) > 0 || r.defined.Kind != statement.ForeignTableObject):
		return r.defined.Columns
	}
	r.inferring.Do(func() {
		for _, c := range r.view.Files.Columns(ctx, r.name, r.location, r.defined) {
			r.inferred = append(r.inferred, statement.ColumnDefinition{Name: c.Name, Type: c.Type})
		}
	})
	return r.inferred
}

func (r *relation) isView() bool {
	return r.builtin != nil && r.builtin.isView || r.defined != nil && r.defined.View != nil
}

func (r *relation) writable() bool {
	return r.defined != nil && r.defined.Kind == statement.TableObject
}

// options say where a table's files are, and how they are laid out.
func (r *relation) options() []string {
	if r.location != "" {
		return []string{"location=" + r.location}
	}
	if r.defined != nil {
		return spelled(r.defined.Options)
	}
	return nil
}

func (r *relation) owner() string {
	if r.Temporary() {
		return r.view.Server.User()
	}
	return ownerName
}

// partOID numbers something that belongs to the relation, such as its rule or a column's default.
func (r *relation) partOID(place int) uint32 {
	return r.view.numbers(r.name).of("part " + strconv.Itoa(int(r.oid)) + " " + strconv.Itoa(place))
}

// comment counts columns from 1, with 0 for the relation.
func (r *relation) comment(column int) string {
	comments := r.view.Definitions.Comments(r.name)
	if column == 0 || len(comments) == 0 {
		return comments[""]
	}
	if columns := r.columns(context.Background()); 0 < column && column <= len(columns) {
		return comments[columns[column-1].Name]
	}
	return ""
}

// reads lists the relations that a view names.
func (r *relation) reads() (all []*relation) {
	if r.Definition() == "" {
		return nil
	}
	for _, use := range r.defined.View.Uses {
		if used := r.view.loaded().byName[use.Resolved]; used != nil && !slices.Contains(all, used) {
			all = append(all, used)
		}
	}
	return all
}

func (r *relation) Visible() bool { return r.view.search(statement.Name{Name: r.name.Name}) == r }

func (r *relation) Temporary() bool { return r.name.Schema == catalog.TemporarySchema }

func (r *relation) Definition() string {
	if r.defined == nil || r.defined.View == nil {
		return ""
	}
	return " " + r.defined.View.SQL + ";"
}

func (r *relation) ColumnNames(ctx context.Context) (names []string) {
	for _, c := range r.columns(ctx) {
		names = append(names, c.Name)
	}
	return names
}

func (r *relation) Bytes() int64 {
	switch {
	case r.builtin != nil || r.isView() || r.defined != nil && r.defined.Server != "":
		return 0
	case r.writable() && r.defined.Rows != nil:
		return r.defined.Rows.Bytes()
	}
	return r.view.Files.Bytes(r.location, r.defined)
}
