package explain

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// maxListed is how many items of a list are shown.
const maxListed = 20

func (d *describer) expr(e plan.Expr) string {
	switch e := e.(type) {
	case *plan.Column:
		return d.name(e)
	case *plan.Const:
		return d.literal(e)
	case *plan.SharedValue:
		return fmt.Sprintf("(%s).%s", d.sharedName(e.Shared), e.Column.Name)
	case *plan.Call:
		return d.call(e)
	case *plan.Compare:
		op := e.Op.String()
		if e.NullSafe {
			op = "IS" + not(e.Op == types.Equal) + " DISTINCT FROM"
		}
		return "(" + d.expr(e.Left) + " " + op + " " + d.expr(e.Right) + ")"
	case *plan.And:
		return "(" + d.list(e.Args, " AND ") + ")"
	case *plan.Or:
		return "(" + d.list(e.Args, " OR ") + ")"
	case *plan.Not:
		return "(NOT " + d.expr(e.Arg) + ")"
	case *plan.IsNull:
		return "(" + d.expr(e.Arg) + " IS" + not(e.Negated) + " NULL)"
	case *plan.In:
		return "(" + d.expr(e.Arg) + " IN (" + d.list(e.List, ", ") + "))"
	case *plan.Coalesce:
		return "COALESCE(" + d.list(e.Args, ", ") + ")"
	case *plan.Let:
		return d.expr(plan.Substitute(e.Body, plan.Substitution{e.Column: &plan.Column{Name: d.expr(e.Value)}}))
	case *plan.Case:
		text := "CASE"
		for _, when := range e.Whens {
			text += " WHEN " + d.expr(when.Condition) + " THEN " + d.expr(when.Result)
		}
		if e.Else != nil {
			text += " ELSE " + d.expr(e.Else)
		}
		return text + " END"
	}
	return "?"
}

func not(negated bool) string {
	if negated {
		return " NOT"
	}
	return ""
}

func (d *describer) list(exprs []plan.Expr, separator string) string {
	var texts []string
	for _, e := range exprs[:min(len(exprs), maxListed)] {
		texts = append(texts, d.expr(e))
	}
	if more := len(exprs) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("%d more", more))
	}
	return strings.Join(texts, separator)
}

func (d *describer) literal(e *plan.Const) string {
	const longest = 64 << 10 // folding may have made it far longer than its SQL
	if bytes := len(e.Value.String); bytes > longest {
		return fmt.Sprintf("(a %s of %d bytes)", e.Type, bytes)
	}
	switch {
	case e.Value.Null:
		return "NULL"
	case e.Type.ID == types.BoolID:
		return fmt.Sprint(e.Value.Bool)
	}
	text := codec.Format(e.Type, e.Value, d.Style)
	if e.Type.Category() == types.NumberCategory {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func (d *describer) call(e *plan.Call) string {
	name := strings.TrimPrefix(e.Function.Name, "$")
	switch isOperator := !strings.ContainsFunc(name, unicode.IsLetter); {
	case e.Function.Cast != function.NotACast:
		return d.expr(e.Args[0]) + "::" + e.Type.String()
	case isOperator && len(e.Args) == 2:
		return "(" + d.list(e.Args, " "+name+" ") + ")"
	}
	return name + "(" + d.list(e.Args, ", ") + ")"
}

func (d *describer) aggregateCall(call plan.AggregateCall) string {
	args := d.list(call.Args, ", ")
	if call.Distinct {
		args = "DISTINCT " + args
	} else if len(call.Args) == 0 && call.Function.Aggregate != nil {
		args = "*"
	}
	if len(call.OrderBy) > 0 {
		args += " ORDER BY " + strings.Join(d.sortKeys(call.OrderBy), ", ")
	}
	text := call.Function.Name + "(" + args + ")"
	if call.Filter != nil {
		text += " FILTER (WHERE " + d.expr(call.Filter) + ")"
	}
	return text
}

func (d *describer) sortKeys(keys []plan.SortKey) []string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = d.name(key.Column)
		if key.Descending {
			texts[i] += " DESC"
		}
		if key.NullsFirst && !key.Descending {
			texts[i] += " NULLS FIRST"
		} else if !key.NullsFirst && key.Descending {
			texts[i] += " NULLS LAST"
		}
	}
	return texts
}

// name puts a table's alias before a column that another scan's name would hide.
func (d *describer) name(c *plan.Column) string {
	if alias := d.aliases[c]; alias != "" && d.scanned[c.Name] > 1 {
		return alias + "." + c.Name
	}
	return c.Name
}

func (d *describer) names(columns []*plan.Column) []string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = d.name(c)
	}
	return texts
}
