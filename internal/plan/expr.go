package plan

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
)

// Expr is a typed scalar expression. Every cast in it is explicit.
type Expr interface {
	ResultType() types.Type
}

// Const is a literal. Its string is its own.
type Const struct {
	Type  types.Type
	Value types.Value
}

// Param is $Index+1. The planner replaces it with its value.
type Param struct {
	Index int
	Type  types.Type
}

// Call applies a scalar function, an operator or a cast. Build it with NewCall.
type Call struct {
	Function *function.Function
	Args     []Expr
	Type     types.Type
	// Level, in a query that has barriers, is 1 more than the number of them above the place where the SQL has the
	// call. It lets the plan's check see that no rule has moved it below another. It is 0 for the planner's own calls.
	Level int
}

// Compare orders two values of one type, of two integer types or of two float types.
type Compare struct {
	Op          types.Comparison
	Left, Right Expr
	// NullSafe makes Equal IS NOT DISTINCT FROM, and NotEqual IS DISTINCT FROM.
	NullSafe bool
}

// And is true if all of Args are. It may test them in any order, but tests
// one that can fail only on rows that pass those before it.
type And struct{ Args []Expr }

// Or is true if any of Args is, on the same terms as And.
type Or struct{ Args []Expr }

// Not negates a boolean.
type Not struct{ Arg Expr }

// IsNull is IS NULL or, if Negated, IS NOT NULL, of the value as a whole.
type IsNull struct {
	Arg     Expr
	Negated bool
}

// In is Arg IN (List...). The items compare with Arg as Compare's operands do.
type In struct {
	Arg  Expr
	List []Expr
}

// Case is a searched CASE. Only the arm that a row takes is evaluated for it.
type Case struct {
	Whens []When
	Else  Expr
	Type  types.Type
}

// When is one arm of a Case.
type When struct{ Condition, Result Expr }

// Coalesce is its first argument that is not null. Later ones are not evaluated.
type Coalesce struct {
	Args []Expr
	Type types.Type
}

// Let evaluates Value once, and then Body, in which Column stands for it. It
// serves forms that use an operand twice, such as BETWEEN and simple CASE.
type Let struct {
	Column *Column
	Value  Expr
	Body   Expr
}

// SubqueryKind says how a subquery's rows become a value.
type SubqueryKind uint8

const (
	// ScalarSubquery is Result of the only row, null if there is none, and 21000 if there are more.
	ScalarSubquery SubqueryKind = iota
	// ExistsSubquery is whether there is a row.
	ExistsSubquery
	// AnySubquery is the OR of Test over all rows. ALL is NOT ANY of the negated test.
	AnySubquery
)

// Subquery is a query inside an expression. It may refer to the columns of the queries around it.
type Subquery struct {
	Kind   SubqueryKind
	Input  Node
	Result *Column
	// Test compares columns of Input with expressions of the outer query.
	Test Expr
}

// SharedID names a subplan that runs once, however often it is used.
type SharedID int

// SharedValue is a column of the only row of a shared subplan, as in
// ScalarSubquery. Only the planner makes one.
type SharedValue struct {
	Shared SharedID
	// Column is an output of the subplan, not a reference to an input.
	Column *Column
}

func (e *Column) ResultType() types.Type      { return e.Type }
func (e *Const) ResultType() types.Type       { return e.Type }
func (e *Param) ResultType() types.Type       { return e.Type }
func (e *Call) ResultType() types.Type        { return e.Type }
func (e *Compare) ResultType() types.Type     { return types.Bool }
func (e *And) ResultType() types.Type         { return types.Bool }
func (e *Or) ResultType() types.Type          { return types.Bool }
func (e *Not) ResultType() types.Type         { return types.Bool }
func (e *IsNull) ResultType() types.Type      { return types.Bool }
func (e *In) ResultType() types.Type          { return types.Bool }
func (e *Case) ResultType() types.Type        { return e.Type }
func (e *Coalesce) ResultType() types.Type    { return e.Type }
func (e *Let) ResultType() types.Type         { return e.Body.ResultType() }
func (e *SharedValue) ResultType() types.Type { return e.Column.Type }

func (e *Subquery) ResultType() types.Type {
	if e.Kind == ScalarSubquery {
		return e.Result.Type
	}
	return types.Bool
}

// NewCall applies f to arguments that already have its types.
func NewCall(f *function.Function, result types.Type, args ...Expr) Expr {
	if f.Comparison != 0 {
		return &Compare{Op: f.Comparison, Left: args[0], Right: args[1]}
	}
	return &Call{Function: f, Args: args, Type: result}
}

// NewBool returns a boolean literal.
func NewBool(b bool) *Const { return &Const{Type: types.Bool, Value: types.Value{Bool: b}} }

// NewInt8 returns a bigint literal.
func NewInt8(n int64) *Const { return &Const{Type: types.Int8, Value: types.Value{Int: n}} }

// NewNull returns the null of a type.
func NewNull(t types.Type) *Const { return &Const{Type: t, Value: types.Null} }

// NewAnd joins any number of conditions.
func NewAnd(conditions ...Expr) Expr {
	switch len(conditions) {
	case 0:
		return NewBool(true)
	case 1:
		return conditions[0]
	}
	return &And{Args: conditions}
}

// NewOr joins any number of alternatives.
func NewOr(alternatives ...Expr) Expr {
	switch len(alternatives) {
	case 0:
		return NewBool(false)
	case 1:
		return alternatives[0]
	}
	return &Or{Args: alternatives}
}
