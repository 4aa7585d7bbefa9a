package results

import (
	"reflect"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
)

// Key is equal for two executions only if they give the same result.
type Key struct {
	sum digest.Sum
	// functions are compared too, since the binder makes some whose signatures do not say what they do.
	functions []*function.Function
}

// Circumstances are what an execution depends on besides its plan.
type Circumstances struct {
	Style    *codec.Style
	Settings settings.Query
	// Concealed is set if warnings must not quote the files.
	Concealed bool
}

// KeyOf is false for a plan that reads no table, writes, is volatile, or reads a table that has no version.
//
// A plan holds its parameters, its policies and the values of now() and current_user as constants, and its scans know
// their files. So it is all that decides the rows, and a change to files that it does not read changes no key.
func KeyOf(p *physical.Plan, c Circumstances) (_ Key, ok bool) {
	p.Walk(func(n *physical.Node) {
		_, scans := n.Operator.(*physical.Scan)
		ok = ok || scans
	})
	if !ok {
		return Key{}, false
	}
	w := plan.NewDigester(nil)
	general := w.Special
	w.Special = func(v reflect.Value) bool {
		if v.Kind() != reflect.Pointer || !v.CanInterface() {
			return general(v)
		}
		switch part := v.Interface().(type) {
		case *physical.Node: // without its estimates and its properties
			digest.Write(&w.Writer, part.Operator)
			digest.Write(&w.Writer, part.Inputs)
			digest.Write(&w.Writer, part.Columns)
		case *physical.Scan:
			if w.IsNew(v) {
				writeScan(&w.Writer, part)
			}
		case *physical.Exchange:
		case *physical.Write:
			w.Refuse()
		default:
			return general(v)
		}
		return true
	}
	digest.Write(&w.Writer, p.Root)
	digest.Write(&w.Writer, p.Shared)
	digest.Write(&w.Writer, w.StyleSum(c.Style))
	digest.Write(&w.Writer, c.Settings)
	digest.Write(&w.Writer, c.Concealed)
	sum, ok := w.Sum()
	return Key{sum, w.Functions}, ok
}

func writeScan(w *digest.Writer, s *physical.Scan) {
	var version digest.Sum
	known := s.Source.Version != nil
	if known {
		version, known = s.Source.Version()
	}
	if !known {
		w.Refuse()
	}
	digest.Write(w, version)
	digest.Write(w, plan.Scan{Columns: s.Columns, Fields: s.Fields, Conditions: s.Conditions})
}
