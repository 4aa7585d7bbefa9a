package pattern

import (
	"cmp"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

func similarTo() lift.Set {
	return lift.Set{
		lift.Try2(`similar_to_escape(text, text = \) text`, similarToRegex),
		lift.With3("substring(text, text, text) text", func(c *lift.Call, s, source, escape string) (string, error) {
			expression, err := similarToRegex(source, escape)
			if err != nil {
				return "", err
			}
			return firstGroup(c, s, expression)
		}),
	}
}

// similarToRegex translates a SIMILAR TO pattern. Escaped double quotes mark the part that substring returns.
func similarToRegex(source, escape string) (string, error) {
	if err := checkEscape(escape); err != nil {
		return "", err
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	out, escaped := "^(?:", false
	depth, classStart := 0, 0 // of brackets
	for _, r := range source {
		switch c := string(r); {
		case escaped && r == '"' && depth == 0:
			if len(separators) == 0 {
				return "", sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			out, separators, escaped = out+separators[0], separators[1:], false
		case escaped:
			out, escaped = out+`\`+c, false
		case c == escape:
			escaped = true
		case r == '[':
			if out, depth = out+c, depth+1; depth == 1 {
				classStart = len(out)
			}
		case depth > 0 && r != '\\':
			depth -= vector.Bit(r == ']' && out[classStart:] != "" && out[classStart:] != "^")
			out += c
		default:
			out += cmp.Or(similarSymbols[r], c)
		}
	}
	return out + ")$", nil
}

var similarSymbols = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
