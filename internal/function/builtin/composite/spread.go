package composite

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Spread returns the function that calls a variadic f with the elements of its last argument, an array.
func Spread(f *function.Function) *function.Function {
	spread := *f
	spread.Variadic, spread.CalledOnNull = false, true
	spread.Args = append(slices.Clone(f.Args[:len(f.Args)-1]), types.AnyArray)
	spread.Scalar = lift.ValueFunc(func(c *lift.Call, args []types.Value) (types.Value, error) {
		last := len(args) - 1
		list, values := args[last], args[:last]
		switch {
		case !list.Null:
			values = slices.Concat(values, array.Decode(list.String).Elements)
		case f.Name != "format": // which alone takes a null array for an empty one
			return types.Null, nil
		}
		if !f.CalledOnNull && slices.ContainsFunc(values, func(v types.Value) bool { return v.Null }) {
			return types.Null, nil
		}
		return lift.Memo[spreadCall](c).call(f, c.Site, values)
	}).Kernel
	return &spread
}

// spreadCall is a call site of f, for as many arguments as the latest row had.
type spreadCall struct {
	site   function.Site
	kernel function.Kernel
	args   []*vector.Vector
	out    vector.Vector
}

func (s *spreadCall) call(f *function.Function, site function.Site, values []types.Value) (types.Value, error) {
	if s.kernel == nil || len(s.args) != len(values) {
		last := len(site.Args) - 1
		site.Args = slices.Concat(site.Args[:last], slices.Repeat([]types.Type{site.Args[last].Element()}, len(values)-last))
		s.site, s.kernel, s.args = site, f.Scalar(site), vector.NewVectors(len(values))
	}
	for i, value := range values {
		s.args[i].Fill(s.site.Args[i], value, 1)
	}
	s.out.Reset(site.Result.Storage(), 1)
	if err := s.kernel(&s.out, s.args, vector.All(1)); err != nil {
		return types.Null, err
	}
	return lift.Own(s.out.Value(0)), nil
}
