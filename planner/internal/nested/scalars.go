package nested

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/simplify"
)

// document is a scan's jsonb column or, if list is set, each element of one.
type document struct {
	scan *plan.Scan
	// field is the column's place in its table.
	field int
	list  *plan.Column
	// members are those that are taken of it.
	members []*member
	// fields, if a set of records is made of the list, are its columns: one for each member.
	fields []*plan.Column
	// whole is set if something uses it in another way.
	whole bool
}

// route leads through the members of a document to a scalar.
type route struct {
	path []string
	// each says that the document is a list, and that the path begins at each element. An empty path then takes any scalar.
	each bool
	// element is the one of them that an expression takes, if it takes one.
	element *plan.Const
}

// member is a scalar in a document, or the array of them that a list has. Its column is nil unless the scan can read it apart.
type member struct {
	route
	column *plan.Column
	// array is the scan's column, if column has the elements.
	array *plan.Column
}

func (doc *document) member(r route) *member {
	if i := slices.IndexFunc(doc.members, func(m *member) bool { return m.each == r.each && slices.Equal(m.path, r.path) }); i >= 0 {
		return doc.members[i]
	}
	doc.members = append(doc.members, &member{route: r})
	return doc.members[len(doc.members)-1]
}

// scalars rewrites one plan.
type scalars struct {
	*draft.Draft
	documents map[*plan.Column]*document
	// scans are the replacements, and companions the new columns that must go wherever a document's column does.
	scans      map[*plan.Scan]*plan.Scan
	companions map[*plan.Column][]*plan.Column
	// records has, for the first column of each set of records, a column that stands for its elements.
	records map[*plan.Column]*plan.Column
}

// readScalars replaces the expressions that take a scalar out of a document by columns of the scan. That keeps the answer,
// also above an outer join, since both are null when the document is.
func readScalars(d *draft.Draft, root plan.Node) plan.Node {
	s := &scalars{d, map[*plan.Column]*document{}, map[*plan.Scan]*plan.Scan{}, map[*plan.Column][]*plan.Column{}, map[*plan.Column]*plan.Column{}}
	var order []*plan.Column
	plan.WalkNodes(root, func(n plan.Node) { order = append(order, s.findDocuments(n)...) })
	plan.WalkNodes(root, s.findUses)
	for _, c := range root.Output() {
		if doc := s.documents[c]; doc != nil && s.isResult(c) {
			doc.whole = true
		}
	}
	for _, c := range order {
		s.addParts(c, s.documents[c])
	}
	return s.rewrite(root)
}

// isResult reports whether anything outside the plan may read one of its columns.
func (s *scalars) isResult(c *plan.Column) bool {
	return slices.Contains(s.Root.Columns, c) || slices.ContainsFunc(s.Shared, func(shared *draft.Shared) bool {
		return slices.Contains(shared.Root.Output(), c)
	})
}

// findDocuments notes those that a node defines. It forgets one that is grouped by, as no member's column would get past that.
func (s *scalars) findDocuments(n plan.Node) (found []*plan.Column) {
	switch n := n.(type) {
	case *plan.Scan:
		for i, c := range n.Columns {
			if isDocument(c) && hasDocuments(n) {
				s.documents[c], found = &document{scan: n, field: n.Fields[i]}, append(found, c)
			}
		}
	case *plan.Generate:
		for _, call := range n.Calls {
			if list := s.listOf(call); list != nil {
				of := s.documents[list]
				doc := &document{scan: of.scan, field: of.field, list: list}
				if call.Function.Name == recordset {
					s.takeRecords(call, doc)
				}
				s.documents[s.elementsOf(call)], found = doc, append(found, s.elementsOf(call))
			}
		}
	case *plan.Aggregate:
		for _, key := range n.Keys {
			delete(s.documents, key)
		}
	}
	return found
}

// listOf returns the scan's column that a call gives the elements of, or nil.
func (s *scalars) listOf(call plan.GeneratorCall) *plan.Column {
	if call.Function.Name != "jsonb_array_elements" && call.Function.Name != recordset {
		return nil
	}
	if list, _ := call.Args[0].(*plan.Column); s.documents[list] != nil && s.documents[list].list == nil {
		return list
	}
	return nil
}

// scalarOf returns the document and the route by which an expression takes a value as text or as its own type,
// or counts the elements of a list.
func (s *scalars) scalarOf(e plan.Expr) (*document, route) {
	if call, ok := e.(*plan.Call); ok && call.Function.Name == "jsonb_array_length" {
		if doc, r := s.routeOf(call.Args[0]); doc != nil && doc.list == nil && r.path == nil && !r.each {
			return doc, route{path: []string{}, each: true}
		}
	}
	if access := plan.AccessOf(e); access != nil && access.Converted && e.ResultType() != types.JSONB {
		if doc, r := s.routeOf(e); r.path != nil {
			return doc, r
		}
	}
	return nil, route{}
}

// routeOf follows an expression's constant steps back to a document. Only the first step may be a subscript.
func (s *scalars) routeOf(e plan.Expr) (*document, route) {
	if c, ok := e.(*plan.Column); ok {
		return s.documents[c], route{}
	}
	access := plan.AccessOf(e)
	if access == nil {
		return nil, route{}
	}
	doc, r := s.routeOf(access.Document)
	for _, step := range access.Steps {
		switch {
		case doc == nil:
		case step.Named:
			r.path = append(r.path, step.Name)
		case doc.list == nil && r.path == nil && !r.each:
			r.each, r.element = true, e.(*plan.Call).Args[1].(*plan.Const) // AccessOf has found them to be
		default:
			doc = nil
		}
	}
	return doc, r
}

func (s *scalars) findUses(n plan.Node) {
	usedWhole := func(c *plan.Column) *plan.Column {
		if doc := s.documents[c]; doc != nil {
			doc.whole = true
		}
		return c
	}
	mapConditions(n, s.findTests)
	exprs := plan.Expressions(n)
	switch n := n.(type) {
	case *plan.Scan:
	case *plan.Generate:
		s.findSortKeys(n)
	case *plan.Project:
		exprs = nil
		for _, item := range n.Items {
			if item.Expr != item.Column {
				exprs = append(exprs, item.Expr)
			}
		}
	default:
		plan.Rebuilder{Column: usedWhole}.Rebuild(n)
	}
	for _, e := range exprs {
		plan.Walk(e, func(e plan.Expr) bool {
			if c, ok := e.(*plan.Column); ok {
				usedWhole(c)
			}
			doc, r := s.scalarOf(e)
			if doc != nil {
				doc.member(r)
			}
			return doc == nil
		})
	}
}

// findSortKeys notes that the elements which a fold sorts by, or whose fields it may, must still be made.
func (s *scalars) findSortKeys(n *plan.Generate) {
	for _, call := range n.Calls {
		doc := s.documents[s.elementsOf(call)]
		for _, fold := range n.Folds {
			if doc != nil && plan.SetOf(plan.SortColumns(fold.OrderBy)...).Intersects(plan.SetOf(call.Columns...)) {
				doc.whole = true
			}
		}
	}
}

// addParts gives a document's scan a column for each member that it can read apart. The elements of a list go only all at once.
func (s *scalars) addParts(c *plan.Column, doc *document) {
	if doc == nil || doc.list == nil && len(doc.members) == 0 || doc.list != nil && (doc.whole || s.documents[doc.list] == nil) {
		return
	}
	if len(doc.members) == 0 { // the elements are only counted
		doc.member(route{path: []string{}})
	}
	parts := make([]table.Part, len(doc.members))
	for i, m := range doc.members {
		parts[i] = table.Part{Column: doc.field, Path: m.path, Each: doc.list != nil || m.each}
	}
	scan := *cmp.Or(s.scans[doc.scan], doc.scan)
	with, first := withParts(s.Draft, &scan, parts)
	if with == nil {
		return
	}
	columns := with.Columns()[first:]
	if doc.list != nil && slices.ContainsFunc(columns, func(c table.Column) bool { return !convertible(c.Type.Element()) }) || !doc.fillsFields(columns) {
		return
	}
	scan.Table, scan.Columns, scan.Fields = with, slices.Clip(scan.Columns), slices.Clip(scan.Fields)
	for i, m := range doc.members {
		if t := columns[i].Type; doc.list == nil && !convertible(t) && !(m.each && convertible(t.Element())) {
			continue
		}
		m.column = s.Columns.New(columns[i].Name, columns[i].Type)
		scan.Columns, scan.Fields = append(scan.Columns, m.column), append(scan.Fields, first+i)
		if doc.list != nil {
			m.array, m.column = m.column, s.Columns.New(columns[i].Name, columns[i].Type.Element())
			s.companions[doc.list] = append(s.companions[doc.list], m.array)
		}
		s.companions[c] = append(s.companions[c], m.column)
	}
	s.scans[doc.scan] = &scan
}

func (s *scalars) rewrite(n plan.Node) plan.Node {
	if scan, ok := n.(*plan.Scan); ok && s.scans[scan] != nil {
		n = s.scans[scan]
	}
	n = plan.Rebuilder{Input: s.rewrite, Expr: func(e plan.Expr) plan.Expr {
		if replaced := s.replace(e); replaced != e {
			return simplify.Expr(s.Exprs, replaced)
		}
		return e
	}}.Rebuild(mapConditions(n, s.replaceTests))
	switch n := n.(type) {
	case *plan.Project:
		var items []plan.Item
		for _, item := range n.Items {
			if item.Expr != item.Column || !s.isReplaced(item.Column) {
				items = append(items, item)
			}
			if item.Expr == item.Column {
				items = append(items, plan.PassThrough(s.companions[item.Column])...)
			}
		}
		n.Items = items
	case *plan.Generate:
		return s.unnestMembers(n)
	}
	return n
}

// isReplaced reports whether a column is of elements that are no longer made.
func (s *scalars) isReplaced(c *plan.Column) bool {
	return s.companions[c] != nil && s.documents[c].list != nil
}

// unnestMembers runs side by side the arrays of a list's members, which are as long as the list is.
func (s *scalars) unnestMembers(n *plan.Generate) plan.Node {
	var (
		replaced []plan.GeneratorCall
		fields   []plan.Item
	)
	for _, call := range n.Calls {
		if !s.isReplaced(s.elementsOf(call)) {
			replaced = append(replaced, call)
			continue
		}
		doc := s.documents[s.elementsOf(call)]
		for i, m := range doc.members {
			var array plan.Expr = m.array
			if doc.fields != nil {
				fields = append(fields, plan.Item{Column: doc.fields[i], Expr: s.asIfParsed(m.column, doc.fields[i].Type)})
				if i == 0 {
					array = plan.NewCall(s.Functions.Overloads("$of_records")[0], m.array.Type, array)
				}
			}
			replaced = append(replaced, plan.GeneratorCall{Columns: []*plan.Column{m.column}, Function: s.Functions.Overloads("unnest")[0], Args: []plan.Expr{array}})
		}
	}
	if n.Calls = replaced; n.Folds == nil {
		return plan.Extend(n, fields...)
	}
	definitions := plan.Substitution{}
	for _, field := range fields {
		definitions[field.Column] = field.Expr
	}
	return plan.MapExpressions(n, func(e plan.Expr) plan.Expr { return plan.Substitute(e, definitions) })
}

func (s *scalars) replace(e plan.Expr) plan.Expr {
	if cast, ok := e.(*plan.Call); ok && cast.Function.Cast != function.NotACast && cast.Args[0].ResultType() == types.Text {
		if c := s.valueOf(cast.Args[0]); c != nil {
			if direct := s.asIfParsed(c, cast.Type); direct != nil {
				return direct
			}
		}
	}
	if c := s.valueOf(e); c != nil {
		return s.convert(c, e.ResultType())
	}
	return plan.MapOperands(e, s.replace)
}

// valueOf returns the scalar that an expression takes, as it comes from the scan's columns, or nil.
func (s *scalars) valueOf(e plan.Expr) plan.Expr {
	doc, r := s.scalarOf(e)
	if doc == nil {
		return nil
	}
	switch c := doc.member(r).column; {
	case c == nil:
		return nil
	case !r.each:
		return c
	case r.element == nil:
		return plan.NewCall(s.Functions.Overloads("cardinality")[0], types.Int4, c)
	default:
		return plan.NewCall(s.Functions.Overloads("$nth")[0], c.Type.Element(), c, r.element)
	}
}
