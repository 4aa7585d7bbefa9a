package plan

// Barrier passes on its input's rows, columns, partitioning and order. What the input leaves out is secret: no
// expression from above may be evaluated below it unless that is Leakproof.
type Barrier struct {
	Input Node
	Guard
}

// Guard says why there is a barrier. Two barriers with one Guard let the same rows through.
type Guard struct {
	// Relation is the OID of a table that is read under its policies or, if View is set, of a security_barrier view.
	Relation uint32
	View     bool
	// Role is the one whose policies or rights apply, and Command the one that they are for.
	Role, Command string
}

func (n *Barrier) Output() []*Column { return n.Input.Output() }

// PolicyCheck is the function that takes a condition and a message, and fails with 42501 unless the condition is true.
const PolicyCheck = "$check_policy"

// Leakproof reports whether evaluating e reveals a row only through e's value, and never through an error.
func Leakproof(e Expr) bool {
	return !Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			return !e.Function.Leakproof() && !e.HasSafePattern()
		case *Subquery, *SharedValue: // whose error is raised only if some row needs the value
			return true
		}
		return false
	})
}

// HasSafePattern reports whether a call that fails for some patterns, as LIKE does, has a constant one for which it cannot.
func (e *Call) HasSafePattern() bool {
	if e.Function.SafePattern == nil {
		return false
	}
	pattern, ok := e.Args[len(e.Args)-1].(*Const)
	return ok && e.Function.SafePattern(pattern.Value.String)
}
