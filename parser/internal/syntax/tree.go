package syntax

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Strings returns the values of a list of names. A star gives "*".
func Strings(nodes []*pg.Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		if names[i] = n.GetString_().GetSval(); n.GetAStar() != nil {
			names[i] = "*"
		}
	}
	return names
}

// Last returns the last node of a list, or nil.
func Last(nodes []*pg.Node) *pg.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[len(nodes)-1]
}

// Literal returns the text of a constant, or of the value of an option.
func Literal(n *pg.Node) (text string, ok bool) {
	c := n.GetAConst()
	switch {
	case n.GetString_() != nil || c.GetSval() != nil:
		return n.GetString_().GetSval() + c.GetSval().GetSval(), true
	case n.GetFloat() != nil || c.GetFval() != nil:
		return n.GetFloat().GetFval() + c.GetFval().GetFval(), true
	case n.GetInteger() != nil || c.GetIval() != nil:
		return strconv.Itoa(int(n.GetInteger().GetIval() + c.GetIval().GetIval())), true
	case n.GetBoolean() != nil || c.GetBoolval() != nil:
		return strconv.FormatBool(n.GetBoolean().GetBoolval() || c.GetBoolval().GetBoolval()), true
	case n.GetTypeName() != nil:
		return Last(n.GetTypeName().Names).GetString_().GetSval(), true
	}
	return "", false
}

// Into returns a query's INTO clause, which the grammar hangs on its first SELECT.
func Into(s *pg.SelectStmt) *pg.IntoClause {
	for s.Larg != nil {
		s = s.Larg
	}
	return s.IntoClause
}

// content returns the message inside a node, or nil.
func content(n *pg.Node) protoreflect.Message {
	if n.GetNode() == nil {
		return nil
	}
	m := n.ProtoReflect()
	return m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message()
}

// Kind is the grammar's name for a node, such as "XmlExpr".
func Kind(n *pg.Node) string { return string(content(n).Descriptor().Name()) }

// Start returns the offset at which an expression begins, or -1.
func Start(n *pg.Node) int32 {
	m := content(n)
	if m == nil {
		return -1
	}
	own := int32(-1)
	if located, ok := m.Interface().(interface{ GetLocation() int32 }); ok {
		own = located.GetLocation()
	}
	if left := Start(firstOperand(n)); left >= 0 && (own < 0 || left < own) {
		return left
	}
	return own
}

// firstOperand returns the operand that may be written before a node's own token.
func firstOperand(n *pg.Node) *pg.Node {
	switch n := n.Node.(type) {
	case *pg.Node_AExpr:
		return n.AExpr.Lexpr
	case *pg.Node_TypeCast:
		return n.TypeCast.Arg
	case *pg.Node_CollateClause:
		return n.CollateClause.Arg
	case *pg.Node_AIndirection:
		return n.AIndirection.Arg
	case *pg.Node_BoolExpr:
		return n.BoolExpr.Args[0]
	case *pg.Node_NullTest:
		return n.NullTest.Arg
	case *pg.Node_BooleanTest:
		return n.BooleanTest.Arg
	case *pg.Node_SubLink:
		return n.SubLink.Testexpr
	}
	return nil
}

// Same reports whether two trees differ only in where they were written.
func Same(a, b *pg.Node) bool {
	return a != nil && b != nil && sameMessage(a.ProtoReflect(), b.ProtoReflect())
}

func sameMessage(a, b protoreflect.Message) bool {
	same := true
	a.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		same = field.Name() == "location" || b.Has(field) && sameValue(field, value, b.Get(field))
		return same
	})
	b.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		same = same && (field.Name() == "location" || a.Has(field))
		return same
	})
	return same
}

func sameValue(field protoreflect.FieldDescriptor, a, b protoreflect.Value) bool {
	switch {
	case field.Message() == nil:
		return a.Equal(b)
	case !field.IsList():
		return sameMessage(a.Message(), b.Message())
	case a.List().Len() != b.List().Len():
		return false
	}
	for i := range a.List().Len() {
		if !sameMessage(a.List().Get(i).Message(), b.List().Get(i).Message()) {
			return false
		}
	}
	return true
}
