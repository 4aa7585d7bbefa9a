package statement

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/function"
)

// FunctionUse is the Call of a view's Use of a function. Its names are those of Routine.
const FunctionUse = "function"

// Function is one in LANGUAGE sql. It never changes.
type Function struct {
	Parameters []Parameter
	// Result has only a type. That is record if there are several outputs.
	Result ColumnDefinition
	Set    bool
	// Body is a query. If Standard is set it was written after RETURN or BEGIN ATOMIC, and is bound as a view's is.
	// Otherwise it was a string, has no Uses, and its names are looked up at each call.
	Body       View
	Standard   bool
	Volatility function.Volatility
	Strict     bool
	// Parallel is as in pg_proc.proparallel. It, Cost and Rows are only shown: the planner sees the body itself.
	Parallel   string
	Cost, Rows float64
}

// ParameterMode is as in pg_proc.proargmodes.
type ParameterMode string

// The modes.
const (
	InParameter    ParameterMode = "i"
	OutParameter   ParameterMode = "o"
	InOutParameter ParameterMode = "b"
	TableParameter ParameterMode = "t"
)

// Parameter has a type, and may have a name and a default.
type Parameter struct {
	ColumnDefinition
	Mode ParameterMode
}

// Inputs returns the parameters that a call gives.
func (f *Function) Inputs() []Parameter {
	return slices.DeleteFunc(slices.Clone(f.Parameters), func(p Parameter) bool { return p.Mode != InParameter && p.Mode != InOutParameter })
}

// Outputs returns the parameters that name the result's columns.
func (f *Function) Outputs() []Parameter {
	return slices.DeleteFunc(slices.Clone(f.Parameters), func(p Parameter) bool { return p.Mode == InParameter })
}

// Routine is a function in the catalog.
type Routine struct {
	*Function
	// Name has a Signature.
	Name Name
	OID  uint32
}

// Signature returns the name under which the catalog keeps a function, such as "net(numeric,integer)".
func Signature(name string, inputs []Parameter) string {
	list := make([]string, len(inputs))
	for i, p := range inputs {
		if list[i] = p.SQLType().Base().String(); p.Declared.Definition() != nil {
			list[i] = p.Declared.Definition().Schema + "." + list[i]
		}
	}
	return SignaturePrefix(name) + strings.Join(list, ",") + ")"
}

// SignaturePrefix begins the Signature of each function of a name, and of no other.
func SignaturePrefix(name string) string { return bracketEscaper.Replace(name) + "(" }

// FunctionName undoes Signature.
func FunctionName(signature string) string {
	name, _, _ := strings.Cut(signature, "(")
	return bracketUnescaper.Replace(name)
}

var (
	bracketEscaper   = strings.NewReplacer("%", "%25", "(", "%28")
	bracketUnescaper = strings.NewReplacer("%25", "%", "%28", "(")
)

// CreateFunction is CREATE FUNCTION.
type CreateFunction struct {
	is
	// Name is qualified, and has a Signature.
	Name     Name
	Function *Function
	Replace  bool
}
