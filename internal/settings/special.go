package settings

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/rule"
)

// This file holds the kinds that have a syntax of their own.

func timeZone() Kind {
	return Kind{Takes: "a zone's name, or hours", apply: func(v *Values, _, value string) (_ string, err error) {
		if v.Style.Zone, err = datetime.LoadZone(value); err != nil {
			return "", err
		}
		return v.Style.Zone.String(), nil
	}}
}

func dateStyle() Kind {
	return Kind{
		Takes: "a format, an order, or both",
		apply: func(v *Values, _, value string) (string, error) { return v.Style.SetDateStyle(value) },
		item:  func(word string) string { return word },
	}
}

func intervalStyle() Kind {
	return Kind{
		Takes: quoteAll([]string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}),
		apply: func(v *Values, _, value string) (string, error) { return v.Style.SetIntervalStyle(value) },
	}
}

func textEncoding() Kind {
	return Kind{Takes: "an encoding", apply: func(v *Values, name, value string) (string, error) {
		found, ok := charset.Find(value)
		if !ok {
			return "", invalid(name, value)
		}
		if v.Query.TextEncoding = ""; found.Converts() {
			v.Query.TextEncoding = found.Name
		}
		return found.Name, nil
	}}
}

func clientEncoding() Kind {
	return Kind{Takes: "an encoding that keeps ASCII, or `SQL_ASCII`", apply: func(v *Values, name, value string) (string, error) {
		found, known, err := charset.ForClients(value)
		if !known {
			return "", invalid(name, value)
		}
		v.ClientEncoding = found
		return found.Name, err
	}}
}

// label is a name for logs: short, and in printable ASCII.
func label() Kind {
	return Kind{Takes: "text", apply: func(_ *Values, _, value string) (string, error) {
		var clean []byte
		for _, c := range []byte(codec.CutName(value)) {
			if c < ' ' || c > '~' {
				clean = fmt.Appendf(clean, `\x%02x`, c)
			} else {
				clean = append(clean, c)
			}
		}
		return string(clean), nil
	}}
}

func searchPath() Kind {
	return Kind{Takes: "a list of schemas", item: quoteName, apply: func(v *Values, name, value string) (string, error) {
		schemas, ok := SplitNames(value, ",")
		if !ok {
			return "", invalid(name, value).WithDetail("List syntax is invalid.")
		}
		v.setSearchPath(schemas)
		return value, nil
	}}
}

func ruleList() Kind {
	return Kind{Takes: "a list of [rules](rules.md)", item: func(name string) string { return name }, apply: func(v *Values, name, value string) (string, error) {
		names, ok := SplitNames(value, ",")
		if !ok {
			return "", invalid(name, value).WithDetail("List syntax is invalid.")
		}
		v.Query.DisabledRules = 0
		for _, wanted := range names {
			rules, ok := rule.Find(wanted)
			if !ok {
				var known []string
				for _, r := range rule.Optional() {
					known = append(known, r.Name)
				}
				return "", invalid(name, value).WithDetail("No optional rule is named %q.", wanted).
					WithHint("Available values: all, %s.", strings.Join(known, ", "))
			}
			v.Query.DisabledRules |= rules
		}
		return strings.Join(names, ", "), nil
	}}
}

// quoteName spells a name so that SplitNames gives it back.
func quoteName(name string) string {
	if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == "" && !unicode.IsDigit(rune(name[0])) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// SplitNames reads a list of identifiers, each quoted or folded to lower case.
func SplitNames(list, separator string) (names []string, ok bool) {
	if strings.TrimSpace(list) == "" {
		return nil, true
	}
	for {
		name, rest, found := cutName(strings.TrimSpace(list), separator)
		names = append(names, codec.CutName(name))
		if rest = strings.TrimSpace(rest); !found || rest == "" {
			return names, found
		}
		if list, found = strings.CutPrefix(rest, separator); !found {
			return nil, false
		}
	}
}

func cutName(s, separator string) (name, rest string, ok bool) {
	if !strings.HasPrefix(s, `"`) {
		end := strings.IndexFunc(s+separator, func(r rune) bool { return string(r) == separator || unicode.IsSpace(r) })
		return strings.ToLower(s[:end]), s[end:], end > 0
	}
	var parts []string
	for strings.HasPrefix(s, `"`) { // a doubled quote ends one part and begins the next
		var part string
		if part, s, ok = strings.Cut(s[1:], `"`); !ok {
			return "", "", false
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, `"`), s, true
}
