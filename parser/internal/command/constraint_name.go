package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// hasConstraint reports whether the table has a constraint of a name.
func (a *alteration) hasConstraint(name string) bool {
	own, _ := a.constraintNamed(name)
	return own != nil
}

// constraintNamed returns where a constraint keeps its name and its comment, or nils.
func (a *alteration) constraintNamed(name string) (own, comment *string) {
	c := &a.Constraints
	if i := c.Index(name); i >= 0 && c.Indexes[i].Kind != "" {
		return &c.Indexes[i].Name, &c.Indexes[i].KeyComment
	}
	if i := slices.IndexFunc(c.Checks, func(x statement.Check) bool { return x.Name == name }); i >= 0 {
		return &c.Checks[i].Name, &c.Checks[i].Comment
	}
	if i := slices.IndexFunc(c.ForeignKeys, func(x statement.ForeignKey) bool { return x.Name == name }); i >= 0 {
		return &c.ForeignKeys[i].Name, &c.ForeignKeys[i].Comment
	}
	return nil, nil
}

func (a *alteration) noConstraint(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, a.AlterTable.Name.Name)
}

// isTaken reports whether a relation or an index of the table's schema has a name, or is given it by this statement.
func (a *alteration) isTaken(name string) bool {
	qualified := statement.Name{Schema: a.AlterTable.Name.Schema, Name: name}
	return qualified == a.AlterTable.Name || a.Constraints.Index(name) >= 0 ||
		a.env.Objects.Taken(qualified) && a.before.Index(name) < 0 ||
		slices.ContainsFunc(a.Sequences, func(s *statement.CreateSequence) bool { return s.Name == qualified })
}

// chooseName names an index, a constraint or a sequence as PostgreSQL does. It joins the table's name, some columns' names
// and a label, and numbers the label until the name is free.
func (a *alteration) chooseName(columns []string, label string, taken func(string) bool) string {
	const maxNameBytes = 63
	for number := 0; ; number++ {
		table, middle, last := a.AlterTable.Name.Name, strings.Join(columns, "_"), label
		if number > 0 {
			last += strconv.Itoa(number)
		}
		for len(table)+len(middle)+len(last)+1+min(len(middle), 1) > maxNameBytes {
			if len(table) > len(middle) {
				table = table[:len(table)-1]
			} else {
				middle = middle[:len(middle)-1]
			}
		}
		parts := slices.DeleteFunc([]string{table, middle, last}, func(part string) bool { return part == "" })
		if name := strings.ToValidUTF8(strings.Join(parts, "_"), ""); !taken(name) {
			return name
		}
	}
}

// constraintName returns the given name, if it is free, or else chooses one.
func (a *alteration) constraintName(given string, columns []string, label string) string {
	if a.hasConstraint(given) {
		a.Errorf(nowhere, sqlerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, given, a.AlterTable.Name.Name)
	}
	if given == "" {
		return a.chooseName(columns, label, a.hasConstraint)
	}
	return given
}
