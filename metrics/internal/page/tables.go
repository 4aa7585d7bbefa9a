package page

import (
	"context"
	"net/http"
	"strconv"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

// Relation is a table or a view, with the options that it was declared with.
type Relation struct {
	Name    statement.Name
	View    bool
	Options []statement.Option
}

func (p page) tables(w http.ResponseWriter, _ *http.Request) {
	render(w, http.StatusOK, "tables", p.engine.Relations())
}

func (p page) table(w http.ResponseWriter, r *http.Request) {
	name := statement.Name{Schema: r.FormValue("schema"), Name: r.FormValue("name")}
	var facts *tableFacts
	err := p.engine.Inspect(r.Context(), name, func(t table.Table) (err error) {
		if t != nil {
			facts, err = factsOf(r.Context(), name, t)
		}
		return err
	})
	switch {
	case err != nil:
		render(w, http.StatusInternalServerError, "problem", err.Error())
	case facts == nil:
		render(w, http.StatusNotFound, "problem", "There is no table "+name.String()+".")
	default:
		render(w, http.StatusOK, "table", facts)
	}
}

type tableFacts struct {
	Name    statement.Name
	Columns []table.Column
	*table.Scan
	LaidOut, SortedBy []string
}

func factsOf(ctx context.Context, name statement.Name, t table.Table) (_ *tableFacts, err error) {
	facts, request := &tableFacts{Name: name, Columns: t.Columns()}, table.Request{UseLayout: true}
	for field := range facts.Columns {
		request.Columns = append(request.Columns, field)
	}
	if facts.Scan, err = t.Scan(ctx, request); err != nil {
		return nil, err
	}
	for _, l := range facts.Layouts {
		facts.LaidOut = append(facts.LaidOut, l.Describe(facts.Columns)+", in "+strconv.Itoa(l.Scheme.Count)+" parts")
	}
	for _, key := range facts.Order {
		text := facts.Columns[key.Column].Name
		if key.Descending {
			text += " DESC"
		}
		facts.SortedBy = append(facts.SortedBy, text)
	}
	return facts, nil
}
