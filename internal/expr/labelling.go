package expr

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// labelling is a CASE whose results are all constant strings. It gives them as codes, so a grouping hashes each only once.
type labelling struct {
	// arms gives the number of each row's arm. labels and dictionary have each arm's result.
	arms       Evaluator
	labels     vector.Vector
	dictionary *vector.Dictionary

	codes []uint32
	out   vector.Vector
}

// labelling returns nil for any other CASE.
func (c *compiler) labelling(e *plan.Case) Evaluator {
	if e.Type.Storage() != types.AsString {
		return nil
	}
	l, last := &labelling{}, len(e.Whens)
	l.labels.Reset(types.AsString, last+1)
	numbered := &plan.Case{Whens: slices.Clone(e.Whens), Else: plan.NewInt8(int64(last)), Type: types.Int8}
	for arm, result := range resultsOf(e) {
		label, ok := result.(*plan.Const)
		if !ok {
			return nil
		}
		if l.labels.Set(uint32(arm), label.Value); arm < last {
			numbered.Whens[arm].Result = plan.NewInt8(int64(arm))
		}
	}
	l.arms, l.dictionary = c.choice(numbered), &vector.Dictionary{Values: l.labels.Strings}
	return l
}

func (l *labelling) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	arms, err := l.arms.Eval(columns, rows)
	if err != nil {
		return nil, err
	}
	l.codes = vector.Resize(l.codes, rows.Span())
	for _, i := range rows {
		l.codes[i] = uint32(arms.Ints[i])
	}
	l.out.GatherAsCodes(&l.labels, l.dictionary, l.codes, rows)
	return &l.out, nil
}
