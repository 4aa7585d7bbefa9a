package bind

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
	"github.com/pail/pail/parser/internal/syntax"
)

const inCheck clause = "check constraints"

// namedType finds a type of the catalog's, or gives Unknown. A view keeps the one that a name meant when it was made.
func (b *Binder) namedType(n *pg.TypeName) types.Type {
	written := statement.Use{Written: b.Qualified(syntax.Strings(n.Names), n.Location), Call: statement.TypeUse}
	name := written.Written
	if use := b.recordedUse(written); use != nil {
		name = use.Name
	}
	if b.in.Catalog == nil || b.failed() {
		return types.Unknown
	}
	t, err := b.in.Catalog.Type(name)
	if b.in.Authority != nil && !b.isStoredText {
		err = cmp.Or(b.in.Authority.CheckSchema(name.Schema), err)
	}
	if err != nil {
		b.Fail(n.Location, err)
	}
	switch d := t.Definition(); {
	case d == nil || d.Foreign || !b.isRecording():
	case b.recording.isDefault: // whose meaning must not follow search_path
		if place := b.recording.tokens.Relation(&pg.RangeVar{Location: n.Location}); place.End > 0 {
			b.recording.literals[place] = textual.QuoteIdentifier(d.Schema) + "." + textual.QuoteIdentifier(d.Name)
		}
	default:
		used := &statement.Relation{Name: statement.Name{Schema: d.Schema, Name: d.Name}, OID: cmp.Or(d.Table, d.OID)}
		place := b.recording.tokens.Relation(&pg.RangeVar{Location: n.Location})
		place.Form = statement.TypeMention
		b.recording.mention(written, used, place)
	}
	return t
}

// checkDomains holds a value of t's underlying type to the constraints of the domains in t.
func (b *Binder) checkDomains(e plan.Expr, t types.Type) plan.Expr {
	if guard.IsConstrained(t) && !b.failed() {
		e = plan.NewCall(b.cachedFunction("check", t, t, func() *function.Function {
			constraints := map[types.Type]guard.Constraints{}
			t.Contains(func(part types.Type) bool {
				if guard.IsDomain(part) {
					constraints[types.Define(*part.Definition())] = b.constraints(part.Definition())
				}
				return false
			})
			return guard.Check(t, constraints)
		}), e.ResultType(), e)
	}
	if guard.IsDomain(t) {
		return b.declaredAs(e, t, "")
	}
	return e
}

// Validations returns queries that fail if a table holds a value of a domain that does not meet the constraints of added.
func (b *Binder) Validations(domain types.Type, added types.Definition) (queries []*plan.Query) {
	holders, err := b.in.Catalog.Holders(domain)
	if err != nil {
		b.Fail(nowhere, err)
	}
	for _, r := range holders {
		node, s := b.read(r, source{name: r.Name.Name}, nil, nowhere)
		tests := result{node: node}
		for i, c := range columnsToWrite(r) {
			if t := withOnly(c.Type, domain.OID(), added); guard.IsConstrained(t) {
				tests.targets = append(tests.targets, target{name: c.Name, value: typed(b.checkDomains(s.columns[i].column, t))})
			}
		}
		queries = append(queries, b.finish(tests))
	}
	return queries
}

// withOnly returns t with no constraints in it but some of one domain's. Others may be NOT VALID.
func withOnly(t types.Type, domain uint32, constraints types.Definition) types.Type {
	if t.Definition() == nil {
		return t
	}
	d := *t.Definition()
	if d.NotNull, d.Checks = false, nil; d.OID == domain {
		d.NotNull, d.Checks = constraints.NotNull, constraints.Checks
	}
	d.Base = withOnly(d.Base, domain, constraints)
	d.Fields = mapped(d.Fields, func(f types.Field) types.Field {
		return types.NewField(f.Name, withOnly(f.Declared(), domain, constraints))
	})
	return t.Redefined(d)
}

// functionKey identifies a function that the binder has made for a pair of types.
type functionKey struct {
	purpose  string
	from, to types.Type
}

// cachedFunction returns the same function at each use in a statement, so that equal calls are seen to be equal.
func (b *Binder) cachedFunction(purpose string, from, to types.Type, build func() *function.Function) *function.Function {
	key := functionKey{purpose, from, to}
	if b.functions == nil {
		b.functions = map[functionKey]*function.Function{}
	}
	f, known := b.functions[key]
	switch {
	case !known:
		b.functions[key] = nil
		f = build()
		b.functions[key] = f
	case f == nil:
		b.Errorf(nowhere, sqlerr.InvalidObjectDefinition, "a constraint of domain %s depends on itself", to)
		f = &function.Function{Name: purpose}
	}
	return f
}

// inDefinition binds an expression that the catalog keeps, which is no part of any text that is being recorded.
func (b *Binder) inDefinition(sql string, bind func(*pg.Node)) {
	defer func(r *recording, f *frame, inTableText bool) {
		b.recording, b.inBody, b.inTableText = r, f, inTableText
	}(b.recording, b.inBody, b.inTableText)
	b.recording, b.inBody, b.inTableText = nil, nil, true
	b.inStoredText(defaultPrefix+sql, nowhere, func(s *pg.SelectStmt) { bind(s.TargetList[0].GetResTarget().Val) })
}

func (b *Binder) constraints(d *types.Definition) guard.Constraints {
	c := guard.Constraints{Value: b.valueOf(d)}
	for _, check := range d.Checks {
		b.inDefinition(check.SQL, func(node *pg.Node) { c.Conditions = append(c.Conditions, b.condition(node, c.Value)) })
	}
	return c
}

// valueOf defines what VALUE means in a domain's constraints.
func (b *Binder) valueOf(d *types.Definition) *plan.Column {
	value := b.factory.New("value", d.Base.Underlying())
	return b.setTrait(value, trait{collation: derivation{name: cmp.Or(d.Collation, domainCollation(d.Base))}})
}

func (b *Binder) condition(node *pg.Node, value *plan.Column) plan.Expr {
	defer b.enter()()
	b.level.visible = []source{{columns: []attribute{{name: value.Name, column: value}}}}
	return b.require(b.exprIn(inCheck, node), types.Bool, "CHECK")
}

// StoreCheck returns a domain's constraint as the catalog is to keep it.
func (b *Binder) StoreCheck(sql string, d *types.Definition) string {
	return b.storeExpression(sql, func(inner *Binder, node *pg.Node) { inner.condition(node, inner.valueOf(d)) })
}

// domainDefault is the default of the nearest domain in t that has one. It may be empty.
func domainDefault(t types.Type) string {
	for ; t.ID == types.DomainID; t = t.Definition().Base {
		if sql := t.Definition().Default; sql != "" {
			return sql
		}
	}
	return ""
}

// conversion binds a cast apart from its operand, for a function that catches its errors.
func (b *Binder) conversion(from, to types.Type, context function.CastContext, at int32) guard.Conversion {
	c := guard.Conversion{Target: to.FullName(), Input: b.factory.New("value", from)}
	if context == function.Explicit {
		c.Result = b.cast(typed(c.Input), to, at).expr
	} else { // as input does, which cuts no string short
		c.Result = b.convert(b.cast(typed(c.Input), to.Underlying().Base(), at), to, context)
	}
	return c
}

// tryCast binds TRY_CAST, which gives null for a value that CAST would fail on.
func (b *Binder) tryCast(o operand, to types.Type, at int32) operand {
	o = b.defaultToText(o)
	c := b.conversion(o.typ, to, function.Explicit, at)
	if b.failed() {
		return o
	}
	f := b.cachedFunction("try", o.typ, to, c.OrNull)
	return o.with(b.declaredAs(plan.NewCall(f, to.Underlying(), o.expr), to, ""))
}

// inputTest binds pg_input_is_valid or pg_input_error_info if its second argument is a literal that names a type
// of the catalog's, whose constraints only the binder can apply. Otherwise it returns nil.
func (b *Binder) inputTest(c invocation) plan.Expr {
	name := c.match.Function.Name
	if name != "pg_input_is_valid" && name != "pg_input_error_info" || c.names != nil {
		return nil
	}
	written, _ := syntax.Literal(c.args[1].node)
	element, isArray := strings.CutSuffix(written, "[]")
	parts, ok := settings.SplitNames(element, ".")
	if _, err := types.Parse(written); err == nil || !ok || len(parts) == 0 {
		return nil
	}
	t := b.namedType(&pg.TypeName{Names: mapped(parts, pg.MakeStrNode), Location: nowhere})
	if t == types.Unknown {
		return nil
	} else if isArray {
		t = types.ArrayOf(t)
	}
	conversion := b.conversion(types.Text, t, function.Assignment, c.Location)
	f := b.cachedFunction(name, types.Text, t, func() *function.Function {
		if c.match.Result == types.Bool {
			return conversion.IsValid()
		}
		return conversion.ErrorInfo(c.match.Result)
	})
	return plan.NewCall(f, f.Result, b.argument(c.args[0], types.Text))
}
