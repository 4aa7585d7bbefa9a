package pattern

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/function/regex"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

type regexKey struct {
	source string
	flags  regex.Flags
}

// regexCache holds a call site's latest expressions.
type regexCache struct {
	lastKey regexKey
	last    *regex.Regex
	others  map[regexKey]*regex.Regex
}

func compiled(c *lift.Call, source string, flags regex.Flags) (*regex.Regex, error) {
	const capacity = 32
	cache, key := lift.Memo[regexCache](c), regexKey{source, flags}
	if cache.last != nil && key == cache.lastKey {
		return cache.last, nil
	}
	key.source = strings.Clone(source)
	r := cache.others[key]
	if r == nil {
		var err error
		if r, err = regex.Compile(key.source, flags); err != nil {
			return nil, err
		}
		if cache.others == nil || len(cache.others) >= capacity {
			cache.others = map[regexKey]*regex.Regex{}
		}
		cache.others[key] = r
	}
	cache.lastKey, cache.last = key, r
	return r, nil
}

func matches(c *lift.Call, s, source string, flags regex.Flags) (bool, error) {
	r, err := compiled(c, source, flags)
	if err != nil {
		return false, err
	}
	return r.Matches(c.Env.Context, s)
}

func regexOperators() lift.Set {
	test := func(ignoreCase, wanted bool) func(*lift.Call, string, string) (bool, error) {
		return func(c *lift.Call, s, source string) (bool, error) {
			found, err := matches(c, s, source, regex.Flags{IgnoreCase: ignoreCase})
			return found == wanted, err
		}
	}
	return lift.ForTypes("text bpchar name", func(_ types.Type, of func(string) string) lift.Set {
		return lift.Set{
			lift.With2(of("~(T, text) bool"), test(false, true)),
			lift.With2(of("!~(T, text) bool"), test(false, false)),
			lift.With2(of("~*(T, text) bool"), test(true, true)),
			lift.With2(of("!~*(T, text) bool"), test(true, false)),
		}
	})
}

func regexFunctions() lift.Set {
	return lift.Set{
		lift.With2("substring(text, text) text costly", firstGroup),
		lift.With3("regexp_like(text, text, text = '') bool", func(c *lift.Call, s, source, letters string) (bool, error) {
			flags, err := localFlags("regexp_like", letters)
			if err != nil {
				return false, err
			}
			return matches(c, s, source, flags)
		}),
		lift.Values("regexp_match(text, text, text = '') text[] costly", firstMatch),
		lift.Collect("regexp_matches(text, text, text = '') text[]", allMatches),
		lift.Values("regexp_count(text, text, int4 = 1, text = '') int4 costly", count),
		lift.Values("regexp_instr(text, text, int4 = 1, int4 = 1, int4 = 0, text = '', int4 = 0) int4 costly", positionOfMatch),
		lift.Values("regexp_substr(text, text, int4 = 1, int4 = 1, text = '', int4 = 0) text costly", textOfMatch),
		lift.Values("regexp_replace(text, text, text, text = '') text costly", replace),
		lift.Values("regexp_replace(text, text, text, int4) text costly", replace),
		lift.Values("regexp_replace(text, text, text, int4, int4, text = '') text costly", replace),
		lift.Collect("regexp_split_to_table(text, text, text = '') text", func(c *lift.Call, args []types.Value, rows *lift.Rows) error {
			return split(c, "regexp_split_to_table", args, func(part string) { rows.Add(lift.String(part)) })
		}),
		lift.Values("regexp_split_to_array(text, text, text = '') text[] costly", func(c *lift.Call, args []types.Value) (types.Value, error) {
			var parts array.Builder
			err := split(c, "regexp_split_to_array", args, func(part string) { parts.Add(types.AsString, lift.String(part)) })
			return lift.String(vector.Borrow(parts.Finish())), err
		}),
	}
}

// localFlags reads the flags of a function that does not take g.
func localFlags(name, letters string) (regex.Flags, error) {
	flags, err := regex.ParseFlags(letters)
	if flags.Global {
		return flags, lift.Invalid(`%s() does not support the "global" option`, name)
	}
	return flags, err
}

func atLeast(least int64, name string, v types.Value) error {
	if v.Int < least {
		return lift.Invalid(`invalid value for parameter "%s": %d`, name, v.Int)
	}
	return nil
}

// find gives visit the matches from a character on, counted from 1.
func find(c *lift.Call, s, source string, flags regex.Flags, start int64, withGroups bool, visit func(regex.Match) bool) error {
	r, err := compiled(c, source, flags)
	if err != nil {
		return err
	}
	from := 0
	for ; start > 1 && from <= len(s); start-- {
		_, size := utf8.DecodeRuneInString(s[from:])
		from += max(size, 1)
	}
	return r.Find(c.Env.Context, s, from, withGroups, visit)
}

// groups returns the texts of a match's groups or, if it has none, its own.
func groups(s string, m regex.Match) (texts []types.Value) {
	for n := min(1, len(m)/2-1); n < len(m)/2; n++ {
		text, ok := m.Group(s, n)
		texts = append(texts, types.Value{String: text, Null: !ok})
	}
	return texts
}

func firstGroup(c *lift.Call, s, source string) (text string, _ error) {
	found := false
	err := find(c, s, source, regex.Flags{}, 1, true, func(m regex.Match) bool {
		text, found = m.Group(s, min(1, len(m)/2-1))
		return false
	})
	if !found {
		return "", cmp.Or(err, lift.ErrNull)
	}
	return text, nil
}

func groupsAsArray(s string, m regex.Match) types.Value {
	return lift.String(array.List(groups(s, m)).Encode(types.Text))
}

func allMatches(c *lift.Call, args []types.Value, rows *lift.Rows) error {
	flags, err := regex.ParseFlags(args[2].String)
	if err != nil {
		return err
	}
	return find(c, args[0].String, args[1].String, flags, 1, true, func(m regex.Match) bool {
		rows.Add(groupsAsArray(args[0].String, m))
		return flags.Global
	})
}

func firstMatch(c *lift.Call, args []types.Value) (types.Value, error) {
	flags, err := localFlags("regexp_match", args[2].String)
	first := types.Null
	if err == nil {
		err = find(c, args[0].String, args[1].String, flags, 1, true, func(m regex.Match) bool {
			first = groupsAsArray(args[0].String, m)
			return false
		})
	}
	return first, err
}

func count(c *lift.Call, args []types.Value) (found types.Value, _ error) {
	flags, err := localFlags("regexp_count", args[3].String)
	if err = cmp.Or(atLeast(1, "start", args[2]), err); err != nil {
		return types.Null, err
	}
	err = find(c, args[0].String, args[1].String, flags, args[2].Int, false, func(regex.Match) bool {
		found.Int++
		return true
	})
	return found, err
}

// nthSpan takes text, pattern, start and N first, and flags and a group last. It returns that group's bounds, or nil.
func nthSpan(c *lift.Call, name string, args []types.Value) ([]int, error) {
	n, group := args[3].Int, args[len(args)-1]
	flags, err := localFlags(name, args[len(args)-2].String)
	if err = cmp.Or(atLeast(1, "start", args[2]), atLeast(1, "n", args[3]), atLeast(0, "subexpr", group), err); err != nil {
		return nil, err
	}
	var m regex.Match
	err = find(c, args[0].String, args[1].String, flags, args[2].Int, group.Int > 0, func(next regex.Match) bool {
		m, n = next, n-1
		return n > 0
	})
	if n > 0 {
		return nil, err
	}
	if len(m) == 2 && group.Int == 1 { // with no groups, the match counts as the first
		return m, nil
	}
	if _, ok := m.Group(args[0].String, int(group.Int)); !ok {
		return nil, nil
	}
	return m[2*group.Int:][:2], nil
}

func positionOfMatch(c *lift.Call, args []types.Value) (types.Value, error) {
	if args[4].Int&^1 != 0 {
		return types.Null, lift.Invalid(`invalid value for parameter "endoption": %d`, args[4].Int)
	}
	span, err := nthSpan(c, "regexp_instr", args)
	if span == nil {
		return lift.Int(0), err
	}
	return lift.Int(int64(utf8.RuneCountInString(args[0].String[:span[args[4].Int]])) + 1), nil
}

func textOfMatch(c *lift.Call, args []types.Value) (types.Value, error) {
	span, err := nthSpan(c, "regexp_substr", args)
	if span == nil {
		return types.Null, err
	}
	return lift.String(args[0].String[span[0]:span[1]]), nil
}

func replace(c *lift.Call, args []types.Value) (types.Value, error) {
	flags, err := regex.ParseFlags(args[len(args)-1].String)
	s, start, n := args[0].String, lift.Int(1), lift.Int(int64(vector.Bit(!flags.Global))) // n is 0 for all
	if c.Args[3].IsInteger() {
		start = args[3]
	}
	if len(args) > 4 {
		n = args[4]
	}
	if err = cmp.Or(atLeast(1, "start", start), atLeast(0, "n", n), err); err != nil {
		return types.Null, err
	}
	out, copied, seen := c.Buffer, 0, int64(0)
	// Once the result outgrows the argument, memory is reserved for it each time that it doubles.
	paid, refusal := len(s), error(nil)
	withGroups := strings.Contains(args[2].String, `\`)
	err = find(c, s, args[1].String, flags, start.Int, withGroups, func(m regex.Match) bool {
		if seen++; seen < n.Int {
			return true
		}
		if out, copied = expand(append(out, s[copied:m[0]]...), args[2].String, s, m), m[1]; len(out) > 2*paid {
			paid, refusal = len(out), c.Make(int64(len(out)))
		}
		return n.Int == 0 && refusal == nil
	})
	return lift.String(c.Keep(append(out, s[copied:]...))), cmp.Or(err, refusal)
}

// expand appends a replacement, in which \1 to \9 stand for groups and \& for the match.
func expand(dst []byte, replacement, s string, m regex.Match) []byte {
	for {
		plain, rest, found := strings.Cut(replacement, `\`)
		if dst = append(dst, plain...); !found {
			return dst
		}
		if n := strings.Index("&123456789", rest[:min(1, len(rest))]); n >= 0 && rest != "" {
			text, _ := m.Group(s, n)
			dst, replacement = append(dst, text...), rest[1:]
		} else {
			dst, replacement = append(dst, '\\'), strings.TrimPrefix(rest, `\`)
		}
	}
}

func split(c *lift.Call, name string, args []types.Value, add func(part string)) error {
	flags, err := localFlags(name, args[2].String)
	if err != nil {
		return err
	}
	s, copied := args[0].String, 0
	err = find(c, s, args[1].String, flags, 1, false, func(m regex.Match) bool {
		if m[0] < len(s) && m[1] > copied { // an empty match does not split at either end, or right after another match
			add(s[copied:m[0]])
			copied = m[1]
		}
		return true
	})
	add(s[copied:])
	return err
}
