// Package page draws the read-only query page. Its templates escape all text, and it works without its script,
// which only keeps it up to date.
package page

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"net/http"

	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

//go:embed page.css page.js *.html
var assets embed.FS

var templates = template.Must(template.New("").Funcs(functions).ParseFS(assets, "*.html"))

// Engine is what the page shows.
type Engine interface {
	// History is nil if none is kept.
	History() *history.Log
	// Running lists the statements and cursors that have not ended, oldest first. Only the one with the given ID has its plan.
	Running(withPlan int64) []history.Entry
	Advice(context.Context) ([]history.Advice, error)
	// Relations reads no data.
	Relations() []Relation
	// Inspect calls show with a table, or with nil if the name is no table's.
	Inspect(ctx context.Context, name statement.Name, show func(table.Table) error) error
}

type page struct{ engine Engine }

// Handler serves the page's routes.
func Handler(engine Engine) http.Handler {
	p, mux := page{engine}, http.NewServeMux()
	mux.HandleFunc("GET /{$}", p.queries)
	mux.HandleFunc("GET /query", p.query)
	mux.HandleFunc("GET /advice", p.advice)
	mux.HandleFunc("GET /tables", p.tables)
	mux.HandleFunc("GET /table", p.table)
	mux.Handle("GET /page.css", http.FileServerFS(assets))
	mux.Handle("GET /page.js", http.FileServerFS(assets))
	return mux
}

func (p page) advice(w http.ResponseWriter, r *http.Request) {
	advice, err := p.engine.Advice(r.Context())
	if err != nil {
		render(w, http.StatusInternalServerError, "problem", err.Error())
		return
	}
	render(w, http.StatusOK, "advice", advice)
}

func render[T any](w http.ResponseWriter, status int, name string, data T) {
	var out bytes.Buffer
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy",
		"default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // the client has left
}
