package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

// A type is kept as a Relation that has a Type, so that it has an ID, an owner and dependents as any other does. As in
// PostgreSQL, no table of its schema may have its name. Only Defined and the methods here find it.

// IsType reports whether r is an enum, a domain or a composite type.
func (r *Relation) IsType() bool { return r.Type != types.Unknown }

// DefinedType returns the type of a qualified name, or nil.
func (d Definitions) DefinedType(name statement.Name) *Relation {
	if r := d.Defined(name); r != nil && r.IsType() {
		return r
	}
	return nil
}

// SearchType finds the type of a name that may lack its schema, or the relation whose rows have it. It may return nil.
func (r *Resolver) SearchType(name statement.Name) *Relation {
	return r.search(name, func(name statement.Name) *Relation {
		if found := r.DefinedType(name); found != nil {
			return found
		}
		return r.Relation(name)
	})
}

// Types returns all that SQL has defined, and the enums that foreign tables were imported with, as they are now.
func (d Definitions) Types() (all []types.Type) {
	var foreign []types.Type
	for _, r := range d.AllDefined() {
		if r.IsType() {
			all = append(all, d.Current(r.Type))
		}
		for _, c := range r.Columns {
			own := c.Declared.Definition()
			if own != nil && own.Foreign && own.Schema != "" &&
				!slices.ContainsFunc(foreign, func(t types.Type) bool { return t.OID() == own.OID }) {
				foreign = append(foreign, types.Define(*own))
			}
		}
	}
	return append(all, foreign...)
}

// Current returns a type as it is now. Each column and each type holds the definitions that it was made with, which
// ALTER TYPE leaves alone.
func (d Definitions) Current(t types.Type) types.Type {
	old := t.Definition()
	if old == nil || old.Foreign {
		return t
	}
	now := *old
	if old.Table == 0 {
		if r := d.WithID(old.OID, statement.Name{Schema: old.Schema, Name: old.Name}); r != nil && r.IsType() {
			now = *r.Type.Definition()
			now.Name = r.Name.Name
		}
	}
	now.Base, now.Fields = d.Current(now.Base), slices.Clone(now.Fields)
	for i, f := range now.Fields {
		now.Fields[i] = types.NewField(f.Name, d.Current(f.Declared()))
		now.Fields[i].Collation = f.Collation
	}
	return t.Redefined(now)
}

// CurrentColumns is Current for the type of each column.
func (d Definitions) CurrentColumns(columns []statement.ColumnDefinition) []statement.ColumnDefinition {
	if !slices.ContainsFunc(columns, func(c statement.ColumnDefinition) bool { return c.Declared != types.Unknown }) {
		return columns
	}
	columns = slices.Clone(columns)
	for i, c := range columns {
		columns[i].Declared = d.Current(c.Declared)
	}
	return columns
}

// WithID returns the relation of an ID, or nil. It is quick if that has the likely name.
func (d Definitions) WithID(id uint32, likely statement.Name) *Relation {
	if r := d.Defined(likely); r != nil && r.ID == id {
		return r
	}
	if found := d.definedWhere(func(r *Relation) bool { return r.ID == id }); found != nil {
		return found[0]
	}
	return nil
}

// idOf is that of the type, or of the relation, that a definition comes from.
func idOf(t types.Type) uint32 {
	if d := t.Definition(); d != nil && !d.Foreign {
		return cmp.Or(d.Table, d.OID)
	}
	return 0
}

// declaredTypes lists those of r's columns, or those that a type is made of.
func (r *Relation) declaredTypes() []types.Type {
	all := r.Type.Parts()
	for _, c := range slices.Concat(r.Columns, r.functionColumns()) {
		if c.Declared != types.Unknown {
			all = append(all, c.Declared)
		}
	}
	return all
}

// holds reports whether r has a column or a part of a type, or of the type of a relation's rows.
func (r *Relation) holds(of *Relation) bool {
	return r != of && slices.ContainsFunc(r.declaredTypes(), func(t types.Type) bool {
		return t.Contains(func(part types.Type) bool { return idOf(part) == of.ID })
	})
}

// needs reports whether r is a view or a domain that cannot outlast another relation. A table could lose just a column.
func (r *Relation) needs(of *Relation) bool {
	return r.uses(of.Name) || (r.Query() != nil || r.Kind == statement.DomainObject) && r.holds(of)
}

// mentions reports whether a default or a constraint of r names a type or a function. Their SQL names each with its schema.
func (r *Relation) mentions(of *Relation) bool {
	texts := storedTexts(r.Constraints)
	for _, c := range slices.Concat(r.Columns, r.functionColumns()) {
		texts = append(texts, c.Default)
	}
	if d := r.Type.Definition(); d != nil && r != of {
		texts = append(texts, d.Default)
		for _, check := range d.Checks {
			texts = append(texts, check.SQL)
		}
	}
	if strings.Join(texts, "") == "" {
		return false
	}
	name := of.Name.Name
	if of.Function != nil {
		name = statement.FunctionName(name)
	}
	name = textual.QuoteIdentifier(of.Name.Schema) + "." + textual.QuoteIdentifier(name)
	return slices.ContainsFunc(texts, regexp.MustCompile(regexp.QuoteMeta(name)+`($|[^\w$])`).MatchString)
}

// checkHolders fails if something that a DROP spares has a column, a default or a constraint that needs what it drops.
func (e *Editor) checkHolders(subjects []string, doomed []*Relation, cascade bool) error {
	var needing []dependent
	for _, r := range e.definedWhere(func(r *Relation) bool { return r.Query() == nil && !slices.Contains(doomed, r) }) {
		if i := slices.IndexFunc(doomed, func(of *Relation) bool { return r.holds(of) || (of.IsType() || of.Function != nil) && r.mentions(of) }); i >= 0 {
			needing = append(needing, dependent{r.describe(), doomed[i].describe()})
		}
	}
	switch {
	case needing == nil:
		return nil
	case cascade:
		return sqlerr.Unsupported("a CASCADE to a column, a default or a constraint of %s", needing[0].object).
			WithHint("Drop that first.")
	}
	return stillNeeded(subjects, needing)
}

// TablesHolding returns those of pail's own whose columns have values of the type with an ID.
func (d Definitions) TablesHolding(id uint32) []*Relation {
	return d.definedWhere(func(r *Relation) bool {
		now := Relation{Columns: d.CurrentColumns(r.Columns)}
		return (r.Kind == statement.TableObject || r.Materialized != nil) && now.holds(&Relation{ID: id})
	})
}

// CheckDomains fails if another transaction has given a constraint to a domain in some columns.
func (e *Editor) CheckDomains(columns []statement.ColumnDefinition) (err error) {
	for _, c := range columns {
		c.Declared.Contains(func(part types.Type) bool {
			was, now := part.Definition(), e.Current(part).Definition()
			if was != nil && (now.NotNull && !was.NotNull || !slices.Equal(was.Checks, now.Checks)) {
				err = typeConflict(was.Name, "altered")
			}
			return err != nil
		})
	}
	return err
}

func typeConflict(name, what string) error {
	return sqlerr.From(Conflict(name, what)).WithDetail("Another transaction has %s type %q.", what, name)
}

// checkUnheld fails if a table or a type holds values of a type, or of a relation's rows. change says what is to be done.
func (e *Editor) checkUnheld(of *Relation, change string) error {
	// What a type holds shows only in the present state of the types that it is made of.
	holders := e.definedWhere(func(r *Relation) bool {
		now := Relation{Columns: e.CurrentColumns(r.Columns), Type: e.Current(r.Type)}
		return r != of && r.Function == nil && now.holds(of) && (r.View == nil && !r.IsType() || !of.IsType() && r.IsType())
	})
	if holders != nil {
		return sqlerr.Unsupported("%s, while %s holds values of type %s,", change, holders[0].describe(), of.Name.Name)
	}
	return nil
}

// checkTypes fails if another transaction has dropped or changed a type that a new column or type was bound to.
func (e *Editor) checkTypes(r *Relation) error {
	for _, t := range r.declaredTypes() {
		d := t.Definition()
		if d == nil || d.Foreign || d.Table != 0 {
			continue
		}
		switch now := e.WithID(d.OID, statement.Name{Schema: d.Schema, Name: d.Name}); {
		case now == nil:
			return typeConflict(d.Name, "dropped")
		case now.Lifetime == Temporary && r.Lifetime != Temporary:
			return sqlerr.Unsupported("a lasting object that depends on the temporary type %s", d.Name)
		}
	}
	return nil
}

// CreateType defines a type, which has been given to Identify.
func (e *Editor) CreateType(r Relation) error {
	_, builtin := types.ByName(r.Name.Name)
	if old := e.Defined(r.Name); old != nil && old.Lifetime >= r.Lifetime || old == nil && e.Relation(r.Name) != nil {
		return typeExists(r.Name)
	} else if builtin {
		return sqlerr.Unsupported("a type with the name of the built-in type %q", r.Name.Name)
	}
	return e.Create(r, Fail)
}

func typeExists(name statement.Name) error {
	return sqlerr.New(sqlerr.DuplicateObject, "type %q already exists", name.Name)
}

// typeToDrop is dropTarget for a type.
func (e *Editor) typeToDrop(d statement.Drop, name statement.Name) (*Relation, error) {
	r, err := e.FindType(d.Kind, name)
	switch table := e.Relation(name); {
	case r == nil && table != nil && d.Kind == statement.TypeObject:
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop type %s because %s requires it", name.Name, table.describe())
	case sqlerr.Is(err, sqlerr.UndefinedObject):
		return nil, e.skipIf(d.IfExists, err)
	}
	return r, err
}

// FindType returns the type of a qualified name, or says why there is none of a kind.
func (r *Resolver) FindType(kind statement.ObjectKind, name statement.Name) (*Relation, error) {
	switch found := r.DefinedType(name); {
	case found == nil && r.Relation(name) != nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s is a table's row type", name.Name).WithHint("Change the table instead.")
	case found == nil:
		return nil, sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", name.Name)
	case kind == statement.DomainObject && found.Kind != kind:
		return nil, WrongKind(kind, name)
	default:
		return found, nil
	}
}

// AlterType is ALTER TYPE or ALTER DOMAIN, of a type with a qualified name.
func (e *Editor) AlterType(name statement.Name, a *statement.AlterType) error {
	old, err := e.FindType(a.Kind, name)
	if err != nil {
		return err
	}
	d := *old.Type.Definition()
	d.Labels, d.Fields, d.Checks = slices.Clone(d.Labels), slices.Clone(d.Fields), slices.Clone(d.Checks)
	skipped, err := a.Change(&d)
	if skipped != "" {
		e.notice(sqlerr.SuccessfulCompletion, "%s, skipping", skipped)
	} else if err == nil && a.OnlyIfUnused != "" {
		err = cmp.Or(e.checkUnheld(old, a.OnlyIfUnused), e.checkUnquoted(old, a.OnlyIfUnused))
	}
	if altered := *old; err == nil && skipped == "" {
		altered.Type = types.Define(d)
		e.Put(&altered)
	}
	return err
}

// checkUnquoted fails if SQL that the catalog keeps may have a literal of an enum or of a composite type.
func (e *Editor) checkUnquoted(of *Relation, change string) error {
	users := e.definedWhere(func(r *Relation) bool { return r.needs(of) || r.mentions(of) })
	switch policies := e.View().PoliciesUsing(of.Name); {
	case of.Kind != statement.TypeObject:
	case users != nil:
		return sqlerr.Unsupported("%s, while %s uses type %s,", change, users[0].describe(), of.Name.Name)
	case len(policies) > 0:
		return sqlerr.Unsupported("%s, while %s uses type %s,", change, policies[0], of.Name.Name)
	}
	return nil
}

// RenameType gives a type another name in its schema. Columns and views follow.
func (e *Editor) RenameType(kind statement.ObjectKind, name statement.Name, to string) error {
	old, err := e.FindType(kind, name)
	if err != nil {
		return err
	}
	if err := e.checkUnmentioned(old, "renaming"); err != nil {
		return err
	}
	d, renamed := *old.Type.Definition(), *old
	d.Name, renamed.Name.Name = to, to
	renamed.Type = types.Define(d)
	return e.renameTo(old, &renamed)
}
