package catalog

import (
	"cmp"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// SetSchema moves a relation, a type or a function to another schema. A table takes its indexes and its sequences along.
func (e *Editor) SetSchema(old *Relation, schema string) error {
	switch {
	case !e.HasSchema(schema):
		return NoSchema(schema)
	case old.Name.Schema == schema:
		return nil
	case old.Name.Schema == TemporarySchema || schema == TemporarySchema:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	case e.MountOn(schema) != nil && schema != PublicSchema:
		return sqlerr.Unsupported("moving %s to schema %q, which is mounted,", old.describe(), schema)
	}
	if err := e.checkUnmentioned(old, "moving"); err != nil {
		return err
	}
	for _, r := range append([]*Relation{old}, e.OwnedSequences(old.Columns)...) {
		moved := *r
		moved.Name.Schema = schema
		if r.IsType() {
			d := *r.Type.Definition()
			d.Schema = schema
			moved.Type = types.Define(d)
		}
		if err := cmp.Or(e.checkConstraints(nil, &moved), e.renameTo(r, &moved)); err != nil {
			return err
		}
	}
	return nil
}

// checkUnmentioned fails if stored SQL names a type or a function in a way that could not follow it.
func (e *Editor) checkUnmentioned(of *Relation, change string) error {
	if !of.IsType() && of.Function == nil {
		return nil
	}
	// A function's name has those of its parameters' types.
	users := e.definedWhere(func(r *Relation) bool { return r.mentions(of) || r.Function != nil && r.holds(of) })
	if users != nil {
		return sqlerr.Unsupported("%s %s, which a default, a constraint or a parameter of %s names,", change, of.describe(), users[0].describe())
	}
	return nil
}
