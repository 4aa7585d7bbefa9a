package document

import (
	"strings"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsonpath"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/function/regex"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func paths() (all lift.Set) {
	const parameters = "(target jsonb, path jsonpath, vars jsonb = {}, silent bool = false) "
	for _, q := range []pathQuery{{usesZone: false}, {usesZone: true}} {
		signature := func(name, result string) string {
			if q.usesZone {
				return name + "_tz" + parameters + result + " stable"
			}
			return name + parameters + result
		}
		all = append(all,
			lift.Values(signature("jsonb_path_exists", "bool"), q.exists),
			lift.Values(signature("jsonb_path_match", "bool"), q.matches),
			lift.Values(signature("jsonb_path_query_array", "jsonb"), q.array),
			lift.Values(signature("jsonb_path_query_first", "jsonb"), q.first),
			lift.Collect(signature("jsonb_path_query", "jsonb"), q.rows),
		)
	}
	return append(all, lift.Values("@?(jsonb, jsonpath) bool", pathQuery{}.exists), lift.Values("@@(jsonb, jsonpath) bool", pathQuery{}.matches))
}

// pathQuery is how a function runs its path.
type pathQuery struct {
	// usesZone lets it compare times that have a zone with those that have none.
	usesZone bool
	// onlyExistence is set if it need not find every item.
	onlyExistence bool
}

func (q pathQuery) array(c *lift.Call, args []types.Value) (types.Value, error) {
	items, _, err := q.run(c, args)
	var children []child
	for _, v := range items {
		children = append(children, child{value: v})
	}
	return lift.String(assemble(jsonb.ArrayKind, children)), err
}

func (q pathQuery) first(c *lift.Call, args []types.Value) (types.Value, error) {
	items, _, err := q.run(c, args)
	if len(items) == 0 {
		return types.Null, err
	}
	return lift.String(items[0]), err
}

func (q pathQuery) rows(c *lift.Call, args []types.Value, rows *lift.Rows) error {
	items, _, err := q.run(c, args)
	for _, v := range items {
		rows.Add(lift.String(v))
	}
	return err
}

type pathMemo struct {
	source  string
	path    jsonpath.Path
	regexes map[*jsonpath.Node]*regex.Regex
}

func isSilent(args []types.Value) bool { return len(args) == 2 || args[3].Bool }

// run takes a document, a path and maybe variables and silent. If it silenced an error, the items are those before it.
func (q pathQuery) run(c *lift.Call, args []types.Value) (items []jsonb.Value, silenced bool, err error) {
	memo := lift.Memo[pathMemo](c)
	if memo.source != args[1].String {
		*memo = pathMemo{source: strings.Clone(args[1].String), regexes: map[*jsonpath.Node]*regex.Regex{}}
		if memo.path, err = jsonpath.Parse(memo.source); err != nil {
			return nil, false, err
		}
	}
	e := evaluator{pathQuery: q, call: c, pathMemo: memo, root: jsonb.Value(args[0].String), lenient: !memo.path.Strict}
	if len(args) > 2 {
		if e.variables = jsonb.Value(args[2].String); e.variables.Kind() != jsonb.ObjectKind {
			return nil, false, lift.Invalid(`"vars" argument is not an object`)
		}
	}
	items, err = e.evaluate(memo.path.Root)
	for i, v := range items {
		if _, text, ok := asMoment(v); ok {
			items[i] = jsonb.NewString(text)
		}
	}
	switch {
	case e.fatal != nil:
		return nil, false, e.fatal
	case err != nil && isSilent(args):
		return items, true, nil
	}
	return items, false, err
}

func (q pathQuery) exists(c *lift.Call, args []types.Value) (types.Value, error) {
	q.onlyExistence = true
	items, silenced, err := q.run(c, args)
	if len(items) > 0 && !lift.Memo[pathMemo](c).path.Strict {
		return lift.Bool(true), nil // a lax search stops at its first item
	}
	return types.Value{Bool: len(items) > 0, Null: silenced}, err
}

func (q pathQuery) matches(c *lift.Call, args []types.Value) (types.Value, error) {
	switch items, _, err := q.run(c, args); {
	case err == nil && len(items) == 1 && items[0].Kind() == jsonb.BoolKind:
		return lift.Bool(items[0].Bool()), nil
	case err != nil || isSilent(args) || len(items) == 1 && items[0] == jsonb.Null:
		return types.Null, err
	}
	return types.Null, sqlerr.New(sqlerr.SingletonSQLJSONItemRequired, "single boolean result is expected")
}
