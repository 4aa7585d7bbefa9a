package document

import (
	"slices"
	"strconv"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func edits() lift.Set {
	const parameters = "(jsonb_in jsonb, path text[], replacement jsonb, "
	return lift.Set{
		lift.Pure1("jsonb_pretty(jsonb) text", func(v jsonb.Value) string { return string(v.AppendPretty(nil)) }),
		lift.Pure2("||(jsonb, jsonb) jsonb", concatenate),
		lift.Try2("-(jsonb, text) jsonb", func(v jsonb.Value, key string) (jsonb.Value, error) {
			return withoutKeys(v, []types.Value{lift.String(key)})
		}),
		lift.Try2("-(jsonb, text[]) jsonb", func(v jsonb.Value, keys string) (jsonb.Value, error) {
			list := array.Decode(keys)
			if len(list.Dimensions) > 1 {
				return v, sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
			}
			return withoutKeys(v, list.Elements)
		}),
		lift.Try2("-(jsonb, int4) jsonb", func(v jsonb.Value, i int64) (jsonb.Value, error) {
			if v.Kind() != jsonb.ArrayKind {
				return v, lift.Invalid("cannot delete from %s using integer index", v.Kind())
			}
			return edit{action: deleting}.apply(v, []types.Value{lift.String(strconv.FormatInt(i, 10))}, 0)
		}),
		lift.Values("#-(jsonb, text[]) jsonb", func(_ *lift.Call, args []types.Value) (types.Value, error) {
			return edit{action: deleting}.run(args)
		}),
		lift.Values("jsonb_set"+parameters+"create_if_missing bool = true) jsonb", set),
		lift.Values("jsonb_set_lax"+parameters+"create_if_missing bool = true, null_value_treatment text = use_json_null) jsonb nullable", setLax),
		lift.Values("jsonb_insert"+parameters+"insert_after bool = false) jsonb", func(_ *lift.Call, args []types.Value) (types.Value, error) {
			return edit{action: inserting, value: jsonb.Value(args[2].String), create: true, after: args[3].Bool}.run(args)
		}),
	}
}

// child is an element or a member of a container.
type child struct {
	key   string
	value jsonb.Value
}

func childrenOf(v jsonb.Value) []child {
	children := make([]child, 0, v.Len()+1)
	for key, value := range (binaryForm{}).children(string(v)) {
		children = append(children, child{key, jsonb.Value(value)})
	}
	return children
}

func assemble(kind jsonb.Kind, children []child) jsonb.Value {
	var b jsonb.Builder
	b.Begin(kind)
	for _, c := range children {
		if kind == jsonb.ObjectKind {
			b.Key(c.key)
		}
		b.Add(c.value)
	}
	b.End()
	return b.Finish()
}

func concatenate(a, b jsonb.Value) jsonb.Value {
	kind := max(min(a.Kind(), b.Kind()), jsonb.ArrayKind)
	var children []child
	for _, v := range [...]jsonb.Value{a, b} {
		if v.Kind() == kind {
			children = append(children, childrenOf(v)...)
		} else {
			children = append(children, child{value: v})
		}
	}
	return assemble(kind, children)
}

func withoutKeys(v jsonb.Value, keys []types.Value) (jsonb.Value, error) {
	if !v.IsContainer() {
		return v, lift.Invalid("cannot delete from scalar")
	}
	return assemble(v.Kind(), slices.DeleteFunc(childrenOf(v), func(c child) bool {
		if v.Kind() == jsonb.ArrayKind {
			return c.value.Kind() == jsonb.StringKind && slices.Contains(keys, lift.String(c.value.Text()))
		}
		return slices.Contains(keys, lift.String(c.key))
	})), nil
}

type action uint8

const (
	replacing action = iota
	inserting
	deleting
)

// edit is a change at the end of a path.
type edit struct {
	action        action
	value         jsonb.Value
	create, after bool
}

func set(_ *lift.Call, args []types.Value) (types.Value, error) {
	return edit{value: jsonb.Value(args[2].String), create: args[3].Bool}.run(args)
}

func setLax(c *lift.Call, args []types.Value) (types.Value, error) {
	switch treatment := args[4].String; {
	case args[0].Null || args[1].Null || args[3].Null:
		return types.Null, nil
	case !args[2].Null && !args[4].Null:
		return set(c, args)
	case treatment == "use_json_null":
		args[2] = lift.String(jsonb.Null)
		return set(c, args)
	case treatment == "delete_key":
		return edit{action: deleting}.run(args)
	case treatment == "return_target":
		return args[0], nil
	case treatment == "raise_exception":
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "JSON value must not be null")
	}
	return types.Null, lift.Invalid(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

// run takes a document and a path.
func (e edit) run(args []types.Value) (types.Value, error) {
	v, path := jsonb.Value(args[0].String), array.Decode(args[1].String)
	switch {
	case len(path.Dimensions) > 1:
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	case !v.IsContainer():
		return types.Null, lift.Invalid("cannot change a path in scalar")
	case len(path.Elements) == 0 || v.Len() == 0 && !e.create:
		return args[0], nil
	}
	v, err := e.apply(v, path.Elements, 0)
	return lift.String(v), err
}

// locate returns the place that a step names, which may lie outside the children.
func locate(kind jsonb.Kind, children []child, step string, depth int) (int, error) {
	if kind == jsonb.ObjectKind {
		return slices.IndexFunc(children, func(c child) bool { return c.key == step }), nil
	}
	i, ok := parseIndex(step)
	if !ok {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, depth+1, step)
	}
	return i + len(children)*vector.Bit(i < 0), nil
}

func (e edit) apply(v jsonb.Value, path []types.Value, depth int) (jsonb.Value, error) {
	if path[depth].Null {
		return v, sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", depth+1)
	} else if !v.IsContainer() {
		return v, nil
	}
	children, added := childrenOf(v), child{path[depth].String, e.value}
	i, err := locate(v.Kind(), children, added.key, depth)
	switch found, last := 0 <= i && i < len(children), depth == len(path)-1; {
	case err != nil || !found && (!last || !e.create):
		return v, err
	case !found:
		children = slices.Insert(children, min(max(i, 0), len(children)), added)
	case !last:
		children[i].value, err = e.apply(children[i].value, path, depth+1)
	case e.action == replacing:
		children[i] = added
	case e.action == deleting:
		children = slices.Delete(children, i, i+1)
	case v.Kind() == jsonb.ObjectKind:
		return v, lift.Invalid("cannot replace existing key")
	default:
		children = slices.Insert(children, i+vector.Bit(e.after), added)
	}
	return assemble(v.Kind(), children), err
}
