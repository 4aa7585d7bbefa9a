package catalog

import (
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// A function is kept as a Relation that has a Function, so that it has an ID, an owner and dependents as any other does.
// Its name is its statement.Signature. No listing of relations has it.

// IsListed reports whether r is a table or a view of some kind, and no type, sequence or function.
func (r *Relation) IsListed() bool { return !r.IsType() && r.Sequence == nil && r.Function == nil }

// Functions returns those of a name, which may lack its schema, nearest first. As in PostgreSQL, pg_temp is never searched.
func (r *Resolver) Functions(name statement.Name) (found []*Relation) {
	schemas := r.SearchPath
	if name.Schema != "" {
		schemas = []string{name.Schema}
	}
	for _, schema := range schemas {
		for lifetime := range Temporary + 1 {
			l := r.layers[lifetime]
			if l == nil || l.relations.tree == nil || schema == TemporarySchema && name.Schema == "" {
				continue
			}
			prefix := keyOf(statement.Name{Schema: schema, Name: statement.SignaturePrefix(name.Name)})
			l.relations.tree.Root().WalkPrefix(prefix, func(_ []byte, f *Relation) bool {
				if f.Function != nil && r.Defined(f.Name) == f {
					found = append(found, f)
				}
				return false
			})
		}
	}
	return found
}

// AllFunctions returns them in the order of their names.
func (d Definitions) AllFunctions() []*Relation {
	return d.definedWhere(func(r *Relation) bool { return r.Function != nil })
}

// functionColumns returns a function's parameters and its result, or nil for another relation.
func (r *Relation) functionColumns() (columns []statement.ColumnDefinition) {
	if r.Function == nil {
		return nil
	}
	for _, p := range r.Function.Parameters {
		columns = append(columns, p.ColumnDefinition)
	}
	return append(columns, r.Function.Result)
}

// Routine returns a function with its types as they are now.
func (d Definitions) Routine(r *Relation) *statement.Routine {
	f, columns := *r.Function, d.CurrentColumns(r.functionColumns())
	f.Parameters, f.Result = slices.Clone(f.Parameters), columns[len(f.Parameters)]
	for i := range f.Parameters {
		f.Parameters[i].ColumnDefinition = columns[i]
	}
	return &statement.Routine{Function: &f, Name: r.Name, OID: r.ID}
}

// CreateFunction defines one, which has been given to Identify.
func (e *Editor) CreateFunction(r Relation, replace bool) error {
	if old := e.Defined(r.Name); old != nil && old.Lifetime >= r.Lifetime && !replace {
		return sqlerr.New(sqlerr.DuplicateFunction, "function %q already exists with same argument types", statement.FunctionName(r.Name.Name))
	}
	return e.Create(r, Replace)
}

// replaceFunction lets a function change only so that its callers still bind.
func replaceFunction(old, r *Relation) error {
	if old == nil || old.Function == nil {
		return alreadyExists(r.Name)
	}
	refused := func(what string) error {
		return sqlerr.New(sqlerr.InvalidFunctionDefinition, "cannot %s of existing function", what).WithHint("Use DROP FUNCTION %s first.", r.Name.Name)
	}
	was, now := old.Function, r.Function
	same := func(a, b statement.Parameter) bool { return sameField(a.ColumnDefinition, b.ColumnDefinition) }
	if was.Set != now.Set || !sameField(was.Result, now.Result) || len(was.Outputs()) > 1 && !slices.EqualFunc(was.Outputs(), now.Outputs(), same) {
		return refused("change return type")
	}
	for i, p := range was.Inputs() {
		switch replaced := now.Inputs()[i]; {
		case p.Name != "" && p.Name != replaced.Name:
			return refused("change the name of an input parameter")
		case p.Default != "" && replaced.Default == "":
			return refused("remove parameter defaults")
		}
	}
	if old.Lifetime == r.Lifetime {
		r.ID = old.ID
	}
	return nil
}
