// Package lift turns a Go function of single values into an SQL function of vectors.
//
// A declaration begins with a signature such as
//
//	lpad(text, int4, fill text = ' ') text
//	concat(any...) text stable nullable
//	json_each(json) (key text, value json)
//
// Types go by their catalog names. The words at the end are stable, volatile,
// nullable (called on null arguments too), safe (never fails), costly (worth remembering),
// collects (an aggregate as large as its rows) and compares (its arguments need an order).
package lift

import (
	"strings"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Declare returns a function with no implementation yet. It panics on a bad signature, which is a bug.
func Declare(signature string) *function.Function {
	name, rest, _ := strings.Cut(signature, "(")
	parameters, rest, _ := strings.Cut(rest, ") ")
	f := &function.Function{Name: name}
	if parameters != "" {
		declareParameters(f, parameters)
	}
	result, flags, _ := strings.Cut(rest, " ")
	if rest[0] == '(' {
		result, flags, _ = strings.Cut(rest[1:], ")")
		declareColumns(f, result)
	} else {
		f.Result = typeNamed(result)
	}
	for flag := range strings.FieldsSeq(flags) {
		switch flag {
		case "stable":
			f.Volatility = function.Stable
		case "volatile":
			f.Volatility = function.Volatile
		case "nullable":
			f.CalledOnNull = true
		case "compares":
			f.Compares = true
		case "collects":
			f.Collects = true
		case "costly":
			f.Costly = true
		case "safe":
			f.NeverFails = true
		default:
			panic("unknown word in signature " + signature)
		}
	}
	return f
}

func declareParameters(f *function.Function, list string) {
	list, f.Variadic = strings.CutSuffix(list, "...")
	for parameter := range strings.SplitSeq(list, ", ") {
		parameter, value, optional := strings.Cut(parameter, " = ")
		if optional {
			f.Defaults = append(f.Defaults, strings.Trim(value, "'"))
		}
		if name, typeName, named := strings.Cut(parameter, " "); named {
			f.ArgNames = append(vector.Extend(f.ArgNames, len(f.Args)), name)
			parameter = typeName
		}
		f.Args = append(f.Args, typeNamed(parameter))
	}
}

func declareColumns(f *function.Function, list string) {
	var fields []types.Field
	for column := range strings.SplitSeq(list, ", ") {
		name, typeName, _ := strings.Cut(column, " ")
		fields = append(fields, types.Field{Name: name, Type: typeNamed(typeName)})
	}
	if len(fields) == 1 {
		f.Result, f.ResultName = fields[0].Type, fields[0].Name
		return
	}
	f.Result = types.RecordOf(fields)
}

func typeNamed(name string) types.Type {
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		name = "_" + element
	}
	t, ok := types.ByName(name)
	if !ok {
		panic("unknown type in a signature: " + name)
	}
	return t
}

// Set is a list of declarations.
type Set = []*function.Function

// ForTypes repeats declarations for several types, whose names replace each T in the signatures.
func ForTypes(names string, declare func(t types.Type, of func(signature string) string) Set) Set {
	var all Set
	for name := range strings.FieldsSeq(names) {
		of := func(signature string) string { return strings.ReplaceAll(signature, "T", name) }
		all = append(all, declare(typeNamed(name), of)...)
	}
	return all
}

// Alias returns functions together with copies of them under other names.
func Alias(f *function.Function, names ...string) Set {
	all := Set{f}
	for _, name := range names {
		alias := *f
		alias.Name = name
		all = append(all, &alias)
	}
	return all
}
