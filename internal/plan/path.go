package plan

import (
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/types"
)

// Step is one key or subscript of a path into a jsonb value.
type Step struct {
	// Name is that of an object's member. Subscript is set if the step can also, or only, choose an array's element.
	Name      string
	Subscript bool
	// Named is false for a step that can only choose an element.
	Named bool
}

// Access is a call that follows constant steps into a jsonb value, such as ->, #>> or a subscript. Its result is
// null if there is nothing there.
type Access struct {
	Document Expr
	Steps    []Step
	// Converted is set if the result is no jsonb, but the value's text or its own type. A JSON null is then null too.
	Converted bool
}

// MemberFunction is what (column).member is bound to.
const MemberFunction = "$member"

// AccessOf returns nil for any other expression.
func AccessOf(e Expr) *Access {
	call, ok := e.(*Call)
	if !ok || len(call.Args) < 2 || call.Args[0].ResultType() != types.JSONB {
		return nil
	}
	access := &Access{Document: call.Args[0], Converted: call.Type != types.JSONB || call.Function.Name == MemberFunction}
	var steps []types.Value
	for _, arg := range call.Args[1:] {
		switch constant, ok := arg.(*Const); {
		case !ok || constant.Value.Null:
			return nil
		case constant.Type.ID == types.ArrayID:
			steps = append(steps, array.Decode(constant.Value.String).Elements...)
		default:
			steps = append(steps, constant.Value)
		}
	}
	switch call.Function.Name {
	case "->", "->>", MemberFunction:
		byName := !call.Args[1].ResultType().IsInteger()
		access.Steps = []Step{{Name: steps[0].String, Named: byName, Subscript: !byName}}
	case "#>", "#>>", "jsonb_extract_path", "jsonb_extract_path_text":
		for _, step := range steps {
			if step.Null {
				return nil
			}
			_, err := strconv.Atoi(strings.TrimSpace(step.String))
			access.Steps = append(access.Steps, Step{Name: step.String, Named: true, Subscript: err == nil})
		}
	default:
		return nil
	}
	return access
}
