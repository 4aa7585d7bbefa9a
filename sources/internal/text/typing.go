package text

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spell"
)

// part is what one file has of a column.
type part struct {
	*file
	column int
}

func (p part) seen() *evidence { return &p.evidence[p.fields[p.column]] }

// adoptConventions finds each file's decimal mark. A file that shows none follows those that have its delimiter,
// if they agree. They may settle a value that it leaves open, or leave one open, but never change one.
func (f *Format) adoptConventions(files []*file) {
	type shown struct{ point, comma spell.Convention }
	byDelimiter := map[string]shown{}
	for _, file := range files {
		file.convention = f.conventionOf(file)
		group := byDelimiter[file.dialect.Delimiter]
		if c := file.convention; c.HasPoint() {
			group.point = max(group.point, c)
		} else if c.HasComma() {
			group.comma = max(group.comma, c)
		}
		byDelimiter[file.dialect.Delimiter] = group
	}
	for _, file := range files {
		switch c, group := file.convention, byDelimiter[file.dialect.Delimiter]; {
		case c.HasPoint() || c.HasComma() || group.point.HasPoint() == group.comma.HasComma():
		case c != spell.Unsettled && group.comma.HasComma():
			file.convention = spell.CommaShown
		default:
			file.convention = max(group.point, group.comma)
		}
	}
}

func (f *Format) conventionOf(file *file) spell.Convention {
	switch f.options.DecimalSeparator {
	case ",":
		return spell.CommaStated
	case ".":
		return spell.PointStated
	}
	least := file.dialect.Convention
	shown := least
	for _, field := range file.fields {
		shown = max(shown, file.evidence[field].forms().Shows(least))
	}
	return shown
}

// formsOf returns each part's forms. Dates that do not show their order take it from files that write them alike.
func formsOf(parts []part) []spell.Forms {
	type style struct {
		delimiter   string
		punctuation spell.Forms
	}
	forms, styles, excluded := make([]spell.Forms, len(parts)), make([]style, len(parts)), map[style]spell.Forms{}
	for i, p := range parts {
		forms[i] = p.seen().forms()
		styles[i] = style{p.dialect.Delimiter, forms[i].Punctuation()}
		excluded[styles[i]] |= ^forms[i]
	}
	for i := range forms {
		if forms[i].LacksOrder() {
			forms[i] &^= excluded[styles[i]]
		}
	}
	return forms
}

// typeColumn gives a column the type that its values in all the files fit, and each part its own notation.
func (f *Format) typeColumn(parts []part) (findings []Finding) {
	var joint evidence
	shared := spell.Any
	for i, forms := range formsOf(parts) {
		p := parts[i]
		settled, notation := forms.Disambiguate(p.convention)
		p.readings[p.column].Notation, shared = notation, shared&settled
		joint.add(p.seen())
	}
	inferred, distinct := joint.typeOf(shared, parts[0].dialect.Markup), joint.distinct.count()
	for _, p := range parts {
		if f.inferred {
			p.columns[p.column].Type = inferred
		}
		r := &p.readings[p.column]
		r.Type, r.Convention, r.DateFormat = p.columns[p.column].Type, p.convention, f.options.DateFormat
		r.OneCurrency, p.distinct[p.column] = joint.forms().OneCurrency(), distinct
		if p.convention == spell.CommaStated && r.Type.Category() == types.NumberCategory {
			r.Notation = spell.European
		}
	}
	if f.inferred && inferred == types.Text {
		return whyText(parts, &joint)
	}
	return nil
}

// whyText explains a column of text that is mostly of numbers or dates, since max and ORDER BY would surprise its user.
func whyText(parts []part, joint *evidence) []Finding {
	name := parts[0].columns[parts[0].column].Name
	if joint.words > 0 {
		i := slices.IndexFunc(parts, func(p part) bool { return p.seen().words > 0 })
		return whyWords(name, parts[i], joint)
	}
	for i, forms := range formsOf(parts) {
		settled, _ := forms.Disambiguate(parts[i].convention)
		switch own, path := parts[i].seen().forms(), parts[i].stored.Path; {
		case settled != 0:
		case own.IsMoment():
			return []Finding{dateOrderRule.Found("column %q is text, since the dates in file %q show no one order of day and month",
				name, path)}
		case own.IsNumber():
			return []Finding{decimalMarkRule.Found("column %q is text, since the numbers in file %q show no one decimal mark",
				name, path)}
		}
	}
	if forms := joint.forms(); forms.IsNumber() && !forms.OneCurrency() {
		return []Finding{typeRule.Found("column %q is text, since its amounts are in several currencies", name)}
	}
	return nil
}

// measure is a number with a unit.
var measure = regexp.MustCompile(`^-?\d[\d.,]*( ?%| ?°\pL?| \pL{1,3})$`)

// whyWords is whyText for a column with values of no type, of which a part has the first.
func whyWords(name string, first part, joint *evidence) []Finding {
	word, path, quoted := first.seen().word, first.stored.Path, joint.has(String)
	switch {
	case quoted && spell.IsMoment(word):
		return []Finding{dateOrderRule.Found("column %q is text, since dates such as %q in file %q are not of ISO 8601",
			name, word, path)}
	case quoted && spell.IsAmount(word) && (joint.has(Literal) || strings.Contains(word, ".")):
		return []Finding{typeRule.Found("column %q is text, since numbers such as %q in file %q are in quotes",
			name, word, path)}
	case 2*joint.words < joint.values && !spell.ValueLike(word):
		return []Finding{strayWordRule.Found("column %q is text because of %q in file %q", name, word, path)}
	case measure.MatchString(word):
		return []Finding{typeRule.Found("column %q is text, since numbers such as %q in file %q have units", name, word, path)}
	}
	return nil
}

// spellingOptions states the decimal mark and the pattern of dates, where they matter and one serves all the files.
func spellingOptions(files []*file) (options []statement.Option) {
	marks, patterns, grouped := map[string]bool{}, map[string]bool{}, false
	for _, f := range files {
		for k, r := range f.readings {
			if f.evidence[f.fields[k]].values == 0 {
				continue
			}
			switch {
			case r.Type.Category() == types.DatetimeCategory:
				if pattern, ok := f.evidence[f.fields[k]].forms().DatePattern(r.Notation); !ok {
					patterns[""] = true
				} else if pattern != "" {
					patterns[pattern] = true
				}
			case r.Type.Category() != types.NumberCategory:
			case r.Notation == spell.European:
				marks[","], grouped = true, true
			case r.Notation == spell.English || !r.Type.IsInteger():
				marks["."], grouped = true, grouped || r.Notation == spell.English || f.dialect.Convention == spell.Unsettled
			}
		}
	}
	for mark := range marks {
		if len(marks) == 1 && grouped {
			options = append(options, decimalMarkRule.Is(mark))
		}
	}
	for pattern := range patterns {
		if len(patterns) == 1 && pattern != "" {
			options = append(options, dateOrderRule.Is(pattern))
		}
	}
	return options
}
