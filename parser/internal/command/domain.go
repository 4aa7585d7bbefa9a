package command

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

func (t translator) createDomain(n *pg.CreateDomainStmt) statement.Statement {
	c := newType(types.DomainID, t.typeName(n.Domainname))
	d := &c.Definition
	if d.Base = t.Type(n.TypeName); d.Base.Category() == types.PseudoCategory && d.Base.Definition() == nil || d.Base == types.Unknown {
		t.Errorf(nowhere, sqlerr.DatatypeMismatch, `"%s" is not a valid base type for a domain`, d.Base)
	}
	d.Collation = t.Collation(n.CollClause, d.Base)
	var nullable bool
	for i, node := range n.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL:
			d.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			if d.Default != "" {
				t.Errorf(nowhere, sqlerr.SyntaxError, "multiple default expressions")
			}
			limit := nowhere
			if i+1 < len(n.Constraints) {
				limit = int(syntax.Start(n.Constraints[i+1]))
			}
			if at := int(n.CollClause.GetLocation()); at > int(constraint.Location) && (limit < 0 || at < limit) {
				limit = at
			}
			d.Default = t.domainDefault(d, constraint.RawExpr, t.tree.TextAfter(pg.Token_DEFAULT, int(constraint.Location), limit, false))
		default:
			if err := addCheck(d, t.check(d, constraint)); err != nil {
				t.Fail(nowhere, err)
			}
		}
	}
	if nullable && d.NotNull {
		t.Errorf(nowhere, sqlerr.SyntaxError, "conflicting NULL/NOT NULL constraints")
	}
	return c
}

func (t translator) domainDefault(d *types.Definition, node *pg.Node, sql string) string {
	value := statement.ColumnDefinition{Name: d.Name}.WithType(d.Base)
	t.Default(node, value)
	return t.StoreDefault(sql, value)
}

func (t translator) check(d *types.Definition, n *pg.Constraint) types.Check {
	if n.Contype != pg.ConstrType_CONSTR_CHECK {
		t.Errorf(n.Location, sqlerr.SyntaxError, "%s constraints not possible for domains", strings.TrimPrefix(n.Contype.String(), "CONSTR_"))
		return types.Check{}
	}

	return types.Check{Name: n.Conname, SQL: t.StoreCheck(t.tree.InBrackets(int(n.Location)), d), NotValid: n.SkipValidation}
}

// addCheck adds a constraint to a domain. As in PostgreSQL, one without a name is given one, and they are tested in the
// order of their names.
func addCheck(d *types.Definition, check types.Check) error {
	taken := func(name string) bool {
		return slices.ContainsFunc(d.Checks, func(other types.Check) bool { return other.Name == name })
	}
	if taken(check.Name) {
		return sqlerr.New(sqlerr.DuplicateObject, `constraint "%s" for domain "%s" already exists`, check.Name, d.Name)
	}
	if check.Name == "" {
		check.Name = d.Name + "_check"
		for n := 1; taken(check.Name); n++ {
			check.Name = d.Name + "_check" + strconv.Itoa(n)
		}
	}
	d.Checks = append(d.Checks, check)
	slices.SortFunc(d.Checks, func(a, b types.Check) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// The kinds of ALTER DOMAIN, as the grammar marks them.
const (
	setDefault  = "T"
	dropNotNull = "N"
	setNotNull  = "O"
	addsCheck   = "C"
	dropsCheck  = "X"
)

func (t translator) alterDomain(n *pg.AlterDomainStmt) statement.Statement {
	a := &statement.AlterType{Kind: statement.DomainObject, Name: t.typeName(n.TypeName)}
	domain := t.Type(&pg.TypeName{Names: n.TypeName, Location: nowhere})
	if domain.ID != types.DomainID {
		t.Errorf(nowhere, sqlerr.WrongObjectType, "%s is not a domain", domain)
		return a
	}
	var sql string
	var check types.Check
	var added types.Definition
	switch n.Subtype {
	case setDefault:
		if n.Def != nil {
			keyword := t.tree.Before(pg.Token_DEFAULT, int(syntax.Start(n.Def)))
			sql = t.domainDefault(domain.Definition(), n.Def, t.tree.TextAfter(pg.Token_DEFAULT, keyword, nowhere, false))
		}
	case setNotNull:
		added.NotNull = true
	case addsCheck:
		if check = t.check(domain.Definition(), n.Def.GetConstraint()); !check.NotValid {
			added.Checks = []types.Check{check}
		}
	case dropNotNull, dropsCheck:
	default:
		added.Checks = slices.DeleteFunc(slices.Clone(domain.Definition().Checks), func(c types.Check) bool { return c.Name != n.Name })
	}
	if a.Validates = added.NotNull || len(added.Checks) > 0; a.Validates {
		t.Permit(a)
		a.Validations = t.Validations(domain, added)
	}
	a.Change = func(d *types.Definition) (string, error) {
		switch n.Subtype {
		case setDefault:
			d.Default = sql
		case setNotNull, dropNotNull:
			d.NotNull = n.Subtype == setNotNull
		case addsCheck:
			return "", addCheck(d, check)
		default:
			return changeCheck(d, n)
		}
		return "", nil
	}
	return a
}

// changeCheck drops or validates a constraint.
func changeCheck(d *types.Definition, n *pg.AlterDomainStmt) (skipped string, _ error) {
	absent := sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of domain "%s" does not exist`, n.Name, d.Name)
	switch i := slices.IndexFunc(d.Checks, func(c types.Check) bool { return c.Name == n.Name }); {
	case i < 0 && n.MissingOk:
		return absent.Error(), nil
	case i < 0:
		return "", absent
	case n.Subtype == dropsCheck:
		d.Checks = slices.Delete(d.Checks, i, i+1)
	default:
		d.Checks[i].NotValid = false
	}
	return "", nil
}
