package plan

// The functions that return their first argument, and by which the binder remembers a collation or a domain.
const (
	ExplicitCollation = "$explicit_collation"
	ImplicitCollation = "$implicit_collation"
	DomainLabel       = "$domain"
)

// FromStored is the function that reads an enum or a composite value from the text that a table holds for it.
const FromStored = "$from_stored"

// IsLabel reports whether a call only tells the binder something of its first argument.
func (e *Call) IsLabel() bool {
	name := e.Function.Name
	return name == ExplicitCollation || name == ImplicitCollation || name == DomainLabel
}
