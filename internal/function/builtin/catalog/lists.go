package catalog

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func lists() lift.Set {
	return lift.Set{
		lift.Table("pg_get_keywords() (word text, catcode char, barelabel bool, catdesc text, baredesc text) stable", keywords),
		lift.Table("pg_options_to_table(text[]) (option_name text, option_value text)", splitOptions),
		lift.Table("information_schema._pg_expandarray(anyarray) (x anyelement, n int4)", numberElements),
		lift.Table("aclexplode(aclitem[]) (grantor oid, grantee oid, privilege_type text, is_grantable bool) stable", explodeGrants),
		lift.Table("pg_show_all_settings() (name text, setting text, unit text, category text, short_desc text, extra_desc text, "+
			"context text, vartype text, source text, min_val text, max_val text, enumvals text[], boot_val text, reset_val text, "+
			"sourcefile text, sourceline int4, pending_restart bool) stable",
			func(c *lift.Call, _ []types.Value) ([]types.Value, error) { return c.Env.Catalog.Settings(), nil }),
		lift.With2("acldefault(char, oid) aclitem[] stable", defaultGrants),
	}
}

// keywordLines each hold a category's code, whether its words are labels without AS, and some of the words.
//
//go:embed keywords.txt
var keywordLines string

func keywords(*lift.Call, []types.Value) ([]types.Value, error) {
	categories := map[string]string{
		"U": "unreserved", "C": "unreserved (cannot be function or type name)", "T": "reserved (can be function or type name)", "R": "reserved",
	}
	labels := map[string]string{"bare": "can be bare label", "as": "requires AS"}
	var rows [][]types.Value
	for line := range strings.Lines(keywordLines) {
		words := strings.Fields(line)
		code, label := words[0], words[1]
		for _, word := range words[2:] {
			rows = append(rows, []types.Value{
				lift.String(word), lift.String(code), lift.Bool(label == "bare"), lift.String(categories[code]), lift.String(labels[label]),
			})
		}
	}
	slices.SortFunc(rows, func(a, b []types.Value) int { return strings.Compare(a[0].String, b[0].String) })
	return slices.Concat(rows...), nil
}

func splitOptions(_ *lift.Call, args []types.Value) (rows []types.Value, _ error) {
	for _, option := range array.Decode(args[0].String).Elements {
		name, value, valued := strings.Cut(option.String, "=")
		rows = append(rows, lift.String(name), types.Value{String: value, Null: !valued})
	}
	return rows, nil
}

func numberElements(_ *lift.Call, args []types.Value) (rows []types.Value, _ error) {
	for i, element := range array.Decode(args[0].String).Elements {
		rows = append(rows, element, lift.Int(int64(i+1)))
	}
	return rows, nil
}

func explodeGrants(c *lift.Call, args []types.Value) (rows []types.Value, err error) {
	for _, element := range array.Decode(args[0].String).Elements {
		item := authz.ParseItem(element.String)
		var roles [2]uint32
		for i, name := range [...]string{item.Grantor, item.Grantee} {
			if name == authz.Public {
				continue
			}
			if roles[i], err = c.Env.Catalog.FindObject(types.Regrole, textual.QuoteIdentifier(name)); err != nil {
				return nil, err
			}
		}
		for privilege, name := range item.Privileges.Each() {
			rows = append(rows, lift.Int(int64(roles[0])), lift.Int(int64(roles[1])), lift.String(name), lift.Bool(item.Options&privilege != 0))
		}
	}
	return rows, nil
}

func defaultGrants(c *lift.Call, kind string, owner int64) (string, error) {
	letters, known := map[string]struct{ public, owner string }{
		"c": {}, "r": {"", "arwdDxt"}, "s": {"", "rwU"}, "d": {"Tc", "CTc"}, "f": {"X", "X"}, "l": {"U", "U"}, "L": {"", "rw"},
		"n": {"", "UC"}, "t": {"", "C"}, "F": {"", "U"}, "S": {"", "U"}, "T": {"U", "U"},
	}[kind]
	if !known {
		return "", lift.Invalid("unrecognized object type abbreviation: %s", kind)
	}
	name := c.Env.Catalog.ObjectName(types.Regrole, uint32(owner))
	var items []types.Value
	if letters.public != "" {
		items = append(items, lift.String("="+letters.public+"/"+name))
	}
	if letters.owner != "" {
		items = append(items, lift.String(name+"="+letters.owner+"/"+name))
	}
	return array.List(items).Encode(types.ACLItem), nil
}
