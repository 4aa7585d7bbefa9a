package expr

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// oncePerRow makes a volatile call once for each row, though a batch that is refused as too wide is evaluated again in pieces.
// Otherwise nextval would skip numbers, and a seeded random() would depend on the width of the values beside it.
type oncePerRow struct {
	call    Evaluator
	storage types.Storage

	// called are the rows that the current attempt has made the call for, and results what it gave.
	called  vector.Selection
	results *vector.Vector
	// kept has the results of the batch's refused attempts, by row.
	kept map[uint32]types.Value
	out  vector.Vector
}

func (o *oncePerRow) Eval(columns []*vector.Vector, rows vector.Selection) (_ *vector.Vector, err error) {
	o.called = append(o.called[:0], rows...)
	if len(o.kept) > 0 {
		o.called = slices.DeleteFunc(o.called, func(i uint32) bool { _, known := o.kept[i]; return known })
	}
	if len(o.called) > 0 {
		if o.results, err = o.call.Eval(columns, o.called); err != nil {
			o.called = o.called[:0]
			return nil, err
		}
	}
	if len(o.called) == len(rows) {
		return o.results, nil
	}
	o.keep()
	o.out.ResetFor(o.storage, rows)
	for _, i := range rows {
		o.out.Set(i, o.kept[i])
	}
	return &o.out, nil
}

// keep follows an attempt that was refused.
func (o *oncePerRow) keep() {
	if o.kept == nil {
		o.kept = map[uint32]types.Value{}
	}
	for _, i := range o.called {
		value := o.results.Value(i)
		value.String = strings.Clone(value.String)
		o.kept[i] = value
	}
	o.called = o.called[:0]
}

// forget comes before each batch.
func (o *oncePerRow) forget() {
	clear(o.kept)
	o.called = o.called[:0]
}
