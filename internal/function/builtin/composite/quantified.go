package composite

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Quantified returns the function that computes x op ANY (array), or x op ALL (array).
func Quantified(op *function.Function, all bool) *function.Function {
	name := op.Name + " ANY"
	if all {
		name = op.Name + " ALL"
	}
	f := &function.Function{
		Name: name, Args: []types.Type{op.Args[0], types.AnyArray}, Result: types.Bool,
		Volatility: op.Volatility, CalledOnNull: true, NeverFails: op.NeverFails,
		Scalar: func(site function.Site) function.Kernel {
			q := &quantifier{all: all, element: site.Args[1].Element()}
			site.Args = []types.Type{site.Args[0], q.element}
			if op.Comparison == 0 {
				q.test = op.Scalar(site)
				return q.run
			}
			q.test = lift.ValueFunc(func(_ *lift.Call, args []types.Value) (types.Value, error) {
				return lift.Bool(op.Comparison.Holds(codec.Compare(q.element, args[0], args[1]))), nil
			}).Kernel(site)
			if all && op.Comparison == types.NotEqual || !all && op.Comparison == types.Equal {
				return (&membership{quantifier: q, key: codec.KeyEncoder(q.element)}).run
			}
			return q.run
		},
	}
	if op.Comparison != 0 {
		f.OnLists = listQuantifier(op.Comparison, all)
	}
	return f
}

// quantifier tests all rows against their first elements, the undecided ones against their second, and so on.
type quantifier struct {
	all     bool
	element types.Type
	test    function.Kernel

	items              []item.Reader
	undecided, testing vector.Selection
	elements, verdicts vector.Vector
}

func (q *quantifier) run(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	q.items, q.undecided = vector.Resize(q.items, rows.Span()), q.undecided[:0]
	var scratch [array.MaxDimensions]array.Dimension
	for _, i := range rows {
		if out.Bools[i] = q.all; args[1].IsNull(i) {
			out.SetNull(i)
		} else if _, q.items[i] = array.Open(args[1].Strings[i], scratch[:]); q.items[i] != "" {
			q.undecided = append(q.undecided, i)
		}
	}
	for len(q.undecided) > 0 {
		if err := q.testNext(out, args[0]); err != nil {
			return err
		}
		q.undecided = slices.DeleteFunc(q.undecided, func(i uint32) bool { return q.items[i] == "" })
	}
	return nil
}

func (q *quantifier) testNext(out, left *vector.Vector) error {
	q.elements.Reset(q.element.Storage(), q.undecided.Span())
	q.testing = q.testing[:0]
	for _, i := range q.undecided {
		if v := q.items[i].Value(); v.Null || left.IsNull(i) {
			out.SetNull(i)
		} else {
			q.elements.Set(i, v)
			q.testing = append(q.testing, i)
		}
	}
	if len(q.testing) == 0 {
		return nil
	}
	q.verdicts.Reset(types.AsBool, q.testing.Span())
	if err := q.test(&q.verdicts, []*vector.Vector{left, &q.elements}, q.testing); err != nil {
		return err
	}
	for _, i := range q.testing {
		if q.verdicts.IsNull(i) {
			out.SetNull(i)
		} else if q.verdicts.Bools[i] != q.all {
			if out.Bools[i], q.items[i] = !q.all, ""; out.Nulls != nil {
				out.Nulls[i] = false
			}
		}
	}
	return nil
}

// membership is = ANY and <> ALL, by hashing, where all rows have the same array.
type membership struct {
	*quantifier
	key     codec.Encoder
	encoded string
	members map[string]bool
	hasNull bool
	buffer  []byte
}

func (m *membership) run(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	if !args[1].Constant || args[1].IsNull(rows[0]) {
		return m.quantifier.run(out, args, rows)
	}
	if encoded := args[1].Strings[rows[0]]; encoded != m.encoded {
		m.load(encoded)
	}
	for _, i := range rows {
		found, unknown := false, m.hasNull || len(m.members) > 0
		if !args[0].IsNull(i) {
			m.buffer = m.key(m.buffer[:0], args[0], i)
			found = m.members[string(m.buffer)]
			unknown = m.hasNull && !found
		}
		if out.Bools[i] = found != m.all; unknown {
			out.SetNull(i)
		}
	}
	return nil
}

func (m *membership) load(encoded string) {
	m.encoded, m.members, m.hasNull = strings.Clone(encoded), map[string]bool{}, false
	for _, v := range array.Decode(encoded).Elements {
		if v.Null {
			m.hasNull = true
		} else {
			m.members[string(codec.AppendKey(nil, m.element, v))] = true
		}
	}
}
