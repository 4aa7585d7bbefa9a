package document

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

func containment() lift.Set {
	return lift.Set{
		lift.Pure2("@>(jsonb, jsonb) bool", containsDocument),
		lift.Pure2("<@(jsonb, jsonb) bool", func(a, b jsonb.Value) bool { return containsDocument(b, a) }),
		lift.Pure2("?(jsonb, text) bool", hasKey),
		lift.Pure2("?|(jsonb, text[]) bool", func(v jsonb.Value, keys string) bool { return someKey(v, keys, true) }),
		lift.Pure2("?&(jsonb, text[]) bool", func(v jsonb.Value, keys string) bool { return !someKey(v, keys, false) }),
	}
}

// containsDocument has the exception that only whole documents have: an array contains its scalars.
func containsDocument(whole, part jsonb.Value) bool {
	if whole.Kind() == jsonb.ArrayKind && !part.IsContainer() {
		return someElementContains(whole, part)
	}
	return contains(whole, part)
}

func contains(whole, part jsonb.Value) bool {
	switch {
	case whole.Kind() != part.Kind():
		return false
	case part.Kind() == jsonb.NumberKind:
		return numeric.Cmp(whole.Number(), part.Number()) == 0
	case !part.IsContainer():
		return whole == part
	}
	for i := range part.Len() {
		if part.Kind() == jsonb.ArrayKind {
			if !someElementContains(whole, part.At(i)) {
				return false
			}
		} else if member, ok := whole.Get(part.Key(i)); !ok || !contains(member, part.At(i)) {
			return false
		}
	}
	return true
}

func someElementContains(list, part jsonb.Value) bool {
	for i := range list.Len() {
		if contains(list.At(i), part) {
			return true
		}
	}
	return false
}

func hasKey(v jsonb.Value, key string) bool {
	if v.Kind() == jsonb.ObjectKind {
		_, ok := v.Get(key)
		return ok
	}
	return containsDocument(v, jsonb.NewString(key))
}

func someKey(v jsonb.Value, keys string, present bool) bool {
	return slices.ContainsFunc(array.Decode(keys).Elements, func(key types.Value) bool { return !key.Null && hasKey(v, key.String) == present })
}
