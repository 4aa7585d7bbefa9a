package document

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// assignment declares what SET document[a][b] = value computes. It takes the document, the value, and the subscripts.
func assignment() lift.Set {
	return lift.Set{lift.Values("$set_member(jsonb, jsonb, any...) jsonb nullable", func(c *lift.Call, args []types.Value) (types.Value, error) {
		var path []string
		for i, step := range args[2:] {
			if step.Null {
				return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
			}
			path = append(path, codec.Format(c.Args[2+i], step, c.Env.Style))
		}
		document, value := jsonb.Value(args[0].String), jsonb.Value(args[1].String)
		if args[0].Null {
			document = emptyContainer(c.Args[2].IsInteger())
		}
		if args[1].Null {
			value = jsonb.Null
		}
		document, err := assign(c, document, path, 0, value)
		return lift.String(document), err
	})}
}

func emptyContainer(isArray bool) jsonb.Value {
	if isArray {
		return assemble(jsonb.ArrayKind, nil)
	}
	return assemble(jsonb.ObjectKind, nil)
}

// assign makes the containers that a path lacks, and pads an array with nulls. v is empty where there is no value yet.
func assign(c *lift.Call, v jsonb.Value, path []string, depth int, value jsonb.Value) (jsonb.Value, error) {

	if depth == len(path) {
		return value, nil
	}
	if _, isIndex := parseIndex(path[depth]); v == "" {
		v = emptyContainer(isIndex)
	} else if !v.IsContainer() {
		return v, lift.Invalid("cannot replace existing key")
	}
	children := childrenOf(v)
	i, err := locate(v.Kind(), children, path[depth], depth)
	switch {
	case err != nil:
		return v, err
	case i < 0 && v.Kind() == jsonb.ArrayKind:
		return v, lift.Invalid("path element at position %d is out of range: %s", depth+1, path[depth])
	case i < 0:
		i, children = len(children), append(children, child{key: path[depth]})
	case i >= len(children):
		const bytesPerChild = 32
		if err := c.Make(int64(i) * bytesPerChild); err != nil {
			return v, err
		}
		children = append(append(children, slices.Repeat([]child{{value: jsonb.Null}}, i-len(children))...), child{})
	}
	if children[i].value, err = assign(c, children[i].value, path, depth+1, value); err != nil {
		return v, err
	}
	return assemble(v.Kind(), children), nil
}
