package draft

import "context"

// abandoned is the panic that unwinds a pass.
type abandoned struct{ cause error }

// Checkpoint abandons the running pass if the statement has been canceled, or if its plan has outgrown the memory.
// Each step that a large query repeats calls it.
func (d *Draft) Checkpoint() {
	if ctx := d.Exprs.Env.Context; ctx.Err() != nil {
		panic(abandoned{context.Cause(ctx)})
	}
	if grown := d.Columns.TakeGrowth(); grown > 0 {
		if err := d.Footprint.Add(grown); err != nil {
			panic(abandoned{err})
		}
	}
}

// Run runs a pass, and returns the first error that it recorded, or why it was abandoned.
func (d *Draft) Run(pass func(*Draft)) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case abandoned:
			err = reason.cause
		default:
			panic(reason)
		}
	}()
	d.Checkpoint()
	pass(d)
	return d.err
}
