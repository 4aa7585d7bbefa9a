package defined

import (
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/collation"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// collations take a collation's name as their last argument.
func collations() lift.Set {
	return lift.Set{
		lift.Values("$sort_key(anyelement, text) anyelement safe costly", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return mapTexts(c.Args[0], args[1].String, args[0], func(t types.Type, name, text string) string {
				return c.Keep(lift.Memo[collation.Keys](c).Append(c.Buffer, name, text, t.ID == types.BpcharID))
			}), nil
		}),
		lift.Values("$from_sort_key(anyelement) anyelement safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return mapTexts(c.Args[0], "", args[0], func(_ types.Type, _, key string) string { return collation.TextOf(key) }), nil
		}),
		lift.With2("$lower(text, text) text safe costly", changeCase(cases.Lower, func(string, int) bool { return false })),
		lift.With2("$upper(text, text) text safe costly", changeCase(cases.Upper, func(string, int) bool { return true })),
		lift.With2("$initcap(text, text) text safe costly", changeCase(cases.Title, beginsWord)),
	}
}

// mapTexts replaces each text within a value. A record's fields have collations of their own.
func mapTexts(t types.Type, name string, v types.Value, replace func(t types.Type, name, text string) string) types.Value {
	switch {
	case v.Null:
	case t.Category() == types.StringCategory:
		v.String = replace(t, name, v.String)
	case t.ID == types.ArrayID:
		a := array.Decode(v.String)
		for i, element := range a.Elements {
			a.Elements[i] = mapTexts(t.Element(), name, element, replace)
		}
		v.String = a.Encode(t.Element())
	case t.ID == types.RecordID && t.Fields() != nil:
		var encoded []byte
		for i, f := range t.Fields() {
			encoded = record.AppendField(encoded, f.Type, mapTexts(f.Type, f.Collation, record.Field(v.String, i), replace))
		}
		v.String = string(encoded)
	}
	return v
}

func isLetter(c byte) bool { return (c|' ')-'a' < 26 }

func beginsWord(s string, place int) bool {
	return place == 0 || !isLetter(s[place-1]) && s[place-1]-'0' > 9
}

// changeCase follows a language's rules. C and POSIX change only ASCII letters: to upper case where isUpper says so.
func changeCase(
	newCaser func(language.Tag, ...cases.Option) cases.Caser, isUpper func(s string, place int) bool,
) func(*lift.Call, string, string) (string, error) {
	type memo struct {
		known bool
		caser *cases.Caser
	}
	return func(c *lift.Call, s, name string) (string, error) {
		m := lift.Memo[memo](c)
		if !m.known { // the name is a constant
			if tag, linguistic := collation.Language(name); linguistic {
				m.caser = new(newCaser(tag))
			}
			m.known = true
		}
		if m.caser != nil {
			return m.caser.String(s), nil
		}
		changed := append(c.Buffer, s...)
		for i, letter := range changed {
			if isLetter(letter) {
				changed[i] = (letter | ' ') - byte(' '*vector.Bit(isUpper(s, i)))
			}
		}
		return c.Keep(changed), nil
	}
}
