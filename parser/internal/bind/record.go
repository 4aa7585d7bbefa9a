package bind

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
	"github.com/pail/pail/parser/internal/viewcompat"
)

// defaultPrefix makes a query of a column's default.
const defaultPrefix = "SELECT "

// recording collects what the names and literals of a text mean, while it is bound.
type recording struct {
	tokens syntax.Tokens
	// earlier, for an unbound view, says which relations its names meant. hidden has the columns that it must not see.
	earlier []statement.Use
	hidden  map[viewcompat.HiddenColumn]bool
	// isDefault is set for a default or a domain's constraint, which have no Uses.
	isDefault bool

	uses []*recordedUse
	// columns gives the record of each column that a relation brought.
	columns map[*plan.Column]*statement.UsedColumn
	// literals has each literal's text, by its place, as it must be spelled to mean the same under any settings.
	literals map[statement.Mention]string
	// opensRecords is set if the text takes a field out of a record.
	positional, opensRecords bool
}

type recordedUse struct {
	statement.Use
	// fixedRow is set if the relation's whole row must keep the columns that it has now.
	fixedRow bool
	// inFolders names the columns whose values are in the names of folders.
	inFolders map[string]bool
}

// isRecording is false inside the views that the recorded text reads.
func (b *Binder) isRecording() bool { return b.recording != nil && len(b.views) == 0 }

func (b *Binder) noteRead(columns ...*plan.Column) {
	for i := 0; i < len(columns) && b.isRecording(); i++ {
		if c := b.recording.columns[columns[i]]; c != nil {
			c.Read = true
		}
	}
}

func (b *Binder) notePositional() {
	if b.isRecording() {
		b.recording.positional = true
	}
}

// mention returns the one use of a name or a call.
func (r *recording) mention(written statement.Use, relation *statement.Relation, at statement.Mention) *recordedUse {
	i := slices.IndexFunc(r.uses, func(u *recordedUse) bool { return u.Written == written.Written && u.Call == written.Call })
	if i < 0 {
		written.Name, written.OID = relation.Name, relation.OID
		i, r.uses = len(r.uses), append(r.uses, &recordedUse{Use: written, inFolders: map[string]bool{}})
	}
	use := r.uses[i]
	if at.End > 0 && use.Name != (statement.Name{}) && !slices.Contains(use.Mentions, at) {
		use.Mentions = append(use.Mentions, at)
	}
	return use
}

// use records the columns of a relation in FROM, and returns its source without those that are hidden.
func (r *recording) use(written statement.Use, relation *statement.Relation, s source, at statement.Mention) source {
	s.use = r.mention(written, relation, at)
	var visible []attribute
	var columns []statement.UsedColumn
	for i, a := range s.columns {
		if !r.hidden[viewcompat.HiddenColumn{Written: written.Written, Call: written.Call, Column: a.name}] {
			visible = append(visible, a)
			columns = append(columns, statement.UsedColumn{ID: columnID(relation, i), Name: a.name, Type: a.column.Type, FromFile: a.foldable})
		}
	}
	if s.columns = visible; s.use.Columns == nil {
		s.use.Columns = columns
	}
	for i, a := range visible {
		r.columns[a.column] = &s.use.Columns[i]
	}
	if relation.Table != nil {
		for _, c := range relation.Table.Columns() {
			s.use.inFolders[c.Name] = c.FromFolder
		}
	}
	s.use.fixedRow = s.use.fixedRow || slices.ContainsFunc(columns, func(c statement.UsedColumn) bool { return c.ID == 0 })
	return s
}

// view returns the record of a query with some outputs.
func (r *recording) view(sql string, outputs []*plan.Column) statement.View {
	v := statement.View{SQL: sql, Positional: r.positional}
	// A field that is taken from a row, here or by the view's reader, is found by its name. So that row cannot follow its table.
	opened := r.opensRecords || slices.ContainsFunc(outputs, func(c *plan.Column) bool { return viewcompat.IsRecord(c.Type) })
	for _, use := range r.uses {
		if use.WholeRow && (opened || use.fixedRow) {
			use.WholeRow, v.Positional = false, true
			for i := range use.Columns {
				use.Columns[i].Read = true
			}
		}
		v.Uses = append(v.Uses, use.Use)
	}
	return v
}

// record binds a text on its own, with a fresh copy of a recording.
func (b *Binder) record(sql string, start recording, bind func(*Binder, *pg.SelectStmt) *plan.Query) (r *recording, q *plan.Query, err error) {
	in := b.in
	in.Parameters, in.MoreParameters = nil, false
	q, _, err = Run(in, func(inner *Binder) (q *plan.Query) {
		r = new(start)
		r.tokens, r.columns, r.literals = syntax.Scan(sql), map[*plan.Column]*statement.UsedColumn{}, map[statement.Mention]string{}
		inner.recording, inner.upgraded = r, b.upgrades()
		inner.inStoredText(sql, nowhere, func(s *pg.SelectStmt) { q = bind(inner, s) })
		return q
	})
	return r, q, err
}

// store records a text, once each of its literals is spelled so that no setting changes it.
func (b *Binder) store(sql string, start recording, bind func(*Binder, *pg.SelectStmt) *plan.Query) statement.View {
	for !b.failed() {
		r, q, err := b.record(sql, start, bind)
		if err != nil {
			b.Fail(nowhere, err)
			break
		}
		// A copy of a GROUP BY key is not bound, so its literals show only once those of the key have changed.
		respelled := sql
		for _, at := range slices.SortedFunc(maps.Keys(r.literals), func(x, y statement.Mention) int { return y.Start - x.Start }) {
			respelled = respelled[:at.Start] + r.literals[at] + respelled[at.End:]
		}
		if respelled == sql {
			view := r.view(sql, q.Output)
			view.Headings = q.Names
			return view
		}
		sql = respelled
	}
	return statement.View{}
}

// StoreView binds a query for the catalog to keep.
func (b *Binder) StoreView(sql string) statement.View {
	return b.store(sql, recording{}, (*Binder).Query)
}

// StoreDefault returns a column's default as the catalog is to keep it.
func (b *Binder) StoreDefault(sql string, c statement.ColumnDefinition) string {
	return b.storeExpression(sql, func(inner *Binder, node *pg.Node) { inner.Default(node, c) })
}

func (b *Binder) storeExpression(sql string, bind func(*Binder, *pg.Node)) string {
	stored := b.store(defaultPrefix+sql, recording{isDefault: true}, func(inner *Binder, s *pg.SelectStmt) *plan.Query {
		bind(inner, s.TargetList[0].GetResTarget().Val)
		return &plan.Query{}
	})
	if b.failed() {
		return sql
	}
	return stored.SQL[len(defaultPrefix):]
}

// quotedLiteral reads a string of the SQL as a value of a type.
func (b *Binder) quotedLiteral(text string, t types.Type, at int32) plan.Expr {
	if t == types.Regclass && (len(b.views) > 0 || b.isRecording() && !b.recording.isDefault) {
		if oid := b.namedRelation(text, at); oid != 0 {
			return &plan.Const{Type: t, Value: types.Value{Int: int64(oid)}}
		}
	}
	e := b.literal(text, t, at)
	if c, ok := e.(*plan.Const); ok && b.isRecording() && !b.failed() {
		b.respell(text, c, at)
	}
	return e
}

// namedRelation makes a view use the relation that a regclass literal names. It returns 0 for a text that is no name.
func (b *Binder) namedRelation(text string, at int32) uint32 {
	parts, ok := settings.SplitNames(text, ".")
	if !ok || len(parts) == 0 || len(parts) > 3 || text[0] >= '0' && text[0] <= '9' {
		return 0
	}
	written := statement.Use{Written: b.Qualified(parts, at)}
	name := written.Written
	if use := b.recordedUse(written); use != nil {
		name = use.Name
	}
	r, _ := b.in.Catalog.Relation(name) // reading the literal reports a failure
	if r == nil {
		return 0
	}
	if b.isRecording() {
		b.recording.mention(written, r, b.recording.tokens.Literal(at))
	}
	return r.OID
}

// respell notes how a literal must be written. One such as 'today' or '01/02/2026' is replaced by its value in ISO form.
func (b *Binder) respell(text string, c *plan.Const, at int32) {
	place := b.recording.tokens.Literal(at)
	if place.End == 0 {
		return
	}
	spelled := b.in.Source[place.Start:place.End]
	if viewcompat.DependsOnSettings(text, c) {
		spelled = textual.QuoteLiteral(codec.Format(c.Type, c.Value, codec.DefaultStyle()))
	}
	if other, ok := b.recording.literals[place]; ok && other != spelled {
		b.Fail(at, sqlerr.Unsupported("storing the literal '%s', which is read as two types,", text).WithHint("Cast it to one of them."))
	}
	b.recording.literals[place] = spelled
}
