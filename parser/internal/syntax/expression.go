package syntax

import (
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pail/pail/internal/sqlerr"
)

const selectPrefix = "SELECT "

// Deparse returns the SQL of an expression, in one spelling for each tree.
func Deparse(expression *pg.Node) (string, error) {
	sql, err := DeparseQuery(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(expression, -1)}, Op: pg.SetOperation_SETOP_NONE,
	}}})
	return strings.TrimPrefix(sql, selectPrefix), err
}

// DeparseQuery is Deparse for a whole statement.
func DeparseQuery(query *pg.Node) (string, error) {
	sql, err := pg.Deparse(&pg.ParseResult{Stmts: []*pg.RawStmt{{Stmt: query}}})
	if err != nil {
		return "", sqlerr.Unsupported("storing this expression").WithDetail("%v", err)
	}
	return sql, nil
}

// Expression undoes Deparse.
func Expression(sql string) (*pg.Node, error) {
	trees, err := Parse(selectPrefix+sql, nil)
	if err != nil {
		return nil, err
	}
	return trees[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val, nil
}

// ColumnRefs lists the references to columns in a tree, which the caller may change.
func ColumnRefs(tree *pg.Node) (refs []*pg.ColumnRef) {
	var visit func(protoreflect.Message)
	visit = func(m protoreflect.Message) {
		if ref, ok := m.Interface().(*pg.ColumnRef); ok {
			refs = append(refs, ref)
		}
		m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			switch {
			case field.Message() == nil:
			case field.IsList():
				for i := range value.List().Len() {
					visit(value.List().Get(i).Message())
				}
			default:
				visit(value.Message())
			}
			return true
		})
	}
	visit(tree.ProtoReflect())
	return refs
}

// Words spells a constant of the grammar as SQL does: "AT_SetStatistics" with the prefix "AT_" is "SET STATISTICS".
func Words(constant fmt.Stringer, prefix string) string {
	name := strings.TrimPrefix(constant.String(), prefix)
	return strings.ToUpper(strings.ReplaceAll(wordBoundary.ReplaceAllString(name, "$1 $2"), "_", " "))
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)
