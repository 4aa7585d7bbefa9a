package system

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/statement"
)

// Definition returns SQL that would make the same view today. It is the SQL
// as it was written, but for the names of relations that have changed since.
func (r *relation) Definition() string {
	if r.Query() == nil {
		return ""
	}
	type replacement struct {
		statement.Mention
		text string
	}
	var all []replacement
	for _, use := range r.Query().Uses {
		for _, m := range use.Mentions {
			if text := r.respell(&use, m); text != "" {
				all = append(all, replacement{m, text})
			}
		}
	}
	slices.SortFunc(all, func(a, b replacement) int { return b.Start - a.Start })
	sql := r.Query().SQL
	for _, each := range all {
		sql = sql[:each.Start] + each.text + sql[each.End:]
	}
	return " " + r.withOwnNames(sql) + ";"
}

// withOwnNames makes a view's query give the names that the view's list of columns, or a rename, has put in place of its own.
func (r *relation) withOwnNames(sql string) string {
	headings := r.Query().Headings
	isKept := func(c statement.ColumnDefinition, heading string) bool { return c.Name == heading }
	// If the headings are unknown, only a dump needs to be sure.
	if r.Function != nil || len(r.Columns) == 0 || slices.EqualFunc(r.Columns, headings, isKept) || headings == nil && !r.view.isReplayed() {
		return sql
	}
	var names []string
	for _, c := range r.Columns {
		names = append(names, textual.QuoteIdentifier(c.Name))
	}
	list := strings.Join(names, ", ")
	return "SELECT " + list + " FROM (" + sql + "\n) " + textual.QuoteIdentifier(r.name.Name) + " (" + list + ")"
}

// respell returns what must stand in place of a mention, or "" if it still means what it did.
func (r *relation) respell(use *statement.Use, m statement.Mention) string {
	if m.Form == statement.FunctionMention || m.Form == statement.TypeMention {
		return r.respellObject(use)
	}
	used := r.view.loaded().byName[use.Name]
	if used == nil {
		return ""
	}
	text := textual.QuoteIdentifier(used.schema.name) + "." + textual.QuoteIdentifier(use.Name.Name)
	// A name of three parts has a database's, which the reader may call otherwise.
	same := r.view.search(use.Written) == used && strings.Count(r.Query().SQL[m.Start:m.End], ".") < 2
	if m.Form == statement.QuotedName {
		if use.Call != "" {
			same, text = strings.HasSuffix(r.Query().SQL[m.Start:m.End-1], use.Name.Name), use.Name.String()
		}
		return choose(same, "", textual.QuoteLiteral(text))
	}
	if columns := r.columnsAsRecorded(use, used); columns != nil {
		text, same = "(SELECT "+strings.Join(columns, ", ")+" FROM "+text+")", false
	}
	if m.Form != statement.AliasedName && (text[0] == '(' || use.Name.Name != use.Written.Name) {
		text += " " + textual.QuoteIdentifier(use.Written.Name)
	}
	if m.Form == statement.TableCommand {
		text = "SELECT * FROM " + text
	}
	return choose(same, "", text)
}

// respellObject is respell for a function or a type.
func (r *relation) respellObject(use *statement.Use) string {
	name, found := use.Name.Name, r.view.SearchType(use.Written)
	if use.Call == statement.FunctionUse {
		name, found = statement.FunctionName(name), r.view.Search(use.Written)
	}
	return choose(found != nil && found.ID == use.OID, "", textual.QuoteIdentifier(r.view.schema(use.Name.Schema).name)+"."+textual.QuoteIdentifier(name))
}

// columnsAsRecorded returns a select list that gives a relation the columns that a view knew. It is nil if the view's SQL needs none.
func (r *relation) columnsAsRecorded(use *statement.Use, used *relation) (list []string) {
	if len(used.Columns) == 0 && !r.Query().Positional {
		return nil // it is not worth opening the table's files
	}
	today := used.columns(context.Background())
	mayName := func(name string) bool { return slices.Contains(words(r.Query().SQL), strings.ToLower(name)) }
	changed := slices.ContainsFunc(today, func(now statement.ColumnDefinition) bool {
		known := slices.ContainsFunc(use.Columns, func(c statement.UsedColumn) bool { return use.Is(c, used.ID, now) && c.Name == now.Name })
		return !known && (r.Query().Positional || mayName(now.Name))
	})
	for _, c := range use.Columns {
		i := slices.IndexFunc(today, func(now statement.ColumnDefinition) bool { return use.Is(c, used.ID, now) })
		switch name := textual.QuoteIdentifier(c.Name); {
		case i < 0:
			list, changed = append(list, "NULL::"+c.Type.FullName()+" AS "+name), changed || r.Query().Positional
		case today[i].Name != c.Name:
			list, changed = append(list, textual.QuoteIdentifier(today[i].Name)+" AS "+name), changed || c.Read
		default:
			list = append(list, name)
		}
	}
	return choose(changed && len(today) > 0, list, nil)
}

func words(sql string) []string {
	return strings.FieldsFunc(strings.ToLower(sql), func(c rune) bool {
		return c < 0x80 && c != '_' && c != '$' && (c < '0' || c > '9') && (c < 'a' || c > 'z')
	})
}
