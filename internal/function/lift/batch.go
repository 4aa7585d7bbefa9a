package lift

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/vector"
)

// Batched gives a scalar function a fast path for batches of several rows. makeShortcut may return nil for a site.
// A huge value comes in a batch of its own, and so is left to f, which reserves memory for working on it.
func Batched(makeShortcut func(function.Site) Shortcut, f *function.Function) *function.Function {
	makeGeneral := f.Scalar
	f.Scalar = func(site function.Site) function.Kernel {
		general := makeGeneral(site)
		var fast function.Kernel // made on first use, since many sites only ever see one row
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			if len(rows) == 1 {
				return general(out, args, rows)
			}
			if fast == nil {
				fast = general
				if shortcut := makeShortcut(site); shortcut != nil {
					fast = shortcut.Else(general)
				}
			}
			return fast(out, args, rows)
		}
	}
	return f
}

// Build sets each selected row of out to the bytes that appendRow appends. They last until the next Build.
func (c *Call) Build(out *vector.Vector, rows vector.Selection, appendRow func(dst []byte, row uint32) []byte) {
	c.arena.Reset()
	for _, i := range rows {
		out.Strings[i] = c.Keep(appendRow(c.Buffer, i))
	}
}
