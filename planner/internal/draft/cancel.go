package draft

import "context"

// canceled is the panic that unwinds a pass.
type canceled struct{}

// Checkpoint abandons the running pass if the statement has been canceled. Each step that a large query repeats calls it.
func (d *Draft) Checkpoint() {
	if d.Exprs.Env.Context.Err() != nil {
		panic(canceled{})
	}
}

// Run runs a pass, and returns the first error that it recorded, or the cause of a cancel.
func (d *Draft) Run(pass func(*Draft)) (err error) {
	defer func() {
		switch reason := recover(); reason {
		case nil:
		case canceled{}:
			err = context.Cause(d.Exprs.Env.Context)
		default:
			panic(reason)
		}
	}()
	d.Checkpoint()
	pass(d)
	return d.err
}
