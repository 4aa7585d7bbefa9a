package syntax

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// NoHeading heads a column whose expression suggests no name.
const NoHeading = "?column?"

// Heading names the column of an expression that has no alias. A scalar
// subquery is named after its own column, which only subquery knows.
func Heading(n *pg.Node, subquery func(*pg.SubLink) string) string {
	if name, _ := heading(n, subquery); name != "" {
		return name
	}
	return NoHeading
}

// heading also says whether the name is firm. That of a cast or a CASE is not: a firm name inside, such as a column's, wins.
func heading(node *pg.Node, subquery func(*pg.SubLink) string) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastName(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		if name = lastName(n.AIndirection.Indirection); name == "" {
			return heading(n.AIndirection.Arg, subquery)
		}
	case *pg.Node_CollateClause:
		return heading(n.CollateClause.Arg, subquery)
	case *pg.Node_TypeCast:
		if name, firm = heading(n.TypeCast.Arg, subquery); !firm {
			return lastName(n.TypeCast.TypeName.Names), false
		}
	case *pg.Node_CaseExpr:
		if name, firm = heading(n.CaseExpr.Defresult, subquery); !firm {
			return "case", false
		}
	case *pg.Node_SubLink:
		name = subqueryHeading(n.SubLink, subquery)
	default:
		name = callHeading(node)
	}
	return name, name != ""
}

func subqueryHeading(link *pg.SubLink, subquery func(*pg.SubLink) string) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		return subquery(link)
	default:
		return ""
	}
}

// callHeading names calls, and the constructs that look like one.
func callHeading(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_FuncCall:
		return lastName(n.FuncCall.Funcname)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N"))
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	}
	return ""
}

func lastName(nodes []*pg.Node) string {
	for _, n := range slices.Backward(nodes) {
		if s := n.GetString_(); s != nil {
			return s.Sval
		}
	}
	return ""
}
