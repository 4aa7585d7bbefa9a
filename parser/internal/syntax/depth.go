package syntax

import pg "github.com/pganalyze/pg_query_go/v5"

// maxDepth bounds a tree's depth. The C code that serialises a tree recurses
// unchecked, and overflows an 8 MiB stack at about ten times this.
const maxDepth = 2000

// nest measures what lies between one pair of brackets, or CASE and END.
//
// Inside it, set operations chain queries, joins chain tables, and any other
// operator or keyword may add a level to an expression. Commas, AND and OR make
// flat lists, so of the expressions between them only the deepest counts.
type nest struct {
	isCase bool
	// inBetween counts the BETWEENs that still await their AND.
	inBetween int

	setOperations, deepestQuery int
	joins, deepestExpression    int
	operators, deepestNest      int
}

func (n *nest) endExpression() {
	n.deepestExpression = max(n.deepestExpression, n.operators+n.deepestNest)
	n.operators, n.deepestNest, n.inBetween = 0, 0, 0
}

func (n *nest) endQuery() {
	n.endExpression()
	n.deepestQuery = max(n.deepestQuery, n.joins+n.deepestExpression)
	n.joins, n.deepestExpression = 0, 0
}

func (n *nest) depth() int {
	n.endQuery()
	return 1 + n.setOperations + n.deepestQuery
}

// gauge measures a text, token by token.
type gauge struct {
	// open holds the nests that are not closed yet, outermost first.
	open []nest
	// deepest is the depth of the deepest statement so far.
	deepest int
}

func (g *gauge) endStatement() {
	for len(g.open) > 1 {
		g.close()
	}
	g.deepest, g.open[0] = max(g.deepest, g.top().depth()), nest{}
}

func (g *gauge) top() *nest { return &g.open[len(g.open)-1] }

func (g *gauge) close() {
	if len(g.open) > 1 {
		depth := g.top().depth()
		g.open = g.open[:len(g.open)-1]
		g.top().deepestNest = max(g.top().deepestNest, depth)
	}
}

// closeCases ends the nests opened by a CASE that was only a column label.
func (g *gauge) closeCases() {
	for g.top().isCase {
		g.close()
	}
}

// depthBound bounds the depth of the tree that tokens parse to, within a small factor.
func depthBound(tokens []*pg.ScanToken) int {
	g := gauge{open: make([]nest, 1)}
	previous := pg.Token_NUL
	for _, t := range tokens {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		isLabel := t.KeywordKind != pg.KeywordKind_NO_KEYWORD && (previous == pg.Token_ASCII_46 || previous == pg.Token_AS)
		if previous = t.Token; isLabel {
			previous = pg.Token_IDENT
		}
		g.read(previous)
		if len(g.open) > maxDepth {
			return len(g.open)
		}
	}
	g.endStatement()
	return g.deepest
}

func (g *gauge) read(token pg.Token) {
	switch token {
	case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, '.':
	case '(', '[', pg.Token_CASE:
		g.open = append(g.open, nest{isCase: token == pg.Token_CASE})
	case ')', ']':
		g.closeCases()
		g.close()
	case pg.Token_END_P:
		if g.top().isCase {
			g.close()
		}
	case ';':
		g.endStatement()
	case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		g.closeCases()
		g.top().endQuery()
		g.top().setOperations++
	case pg.Token_JOIN:
		g.closeCases()
		g.top().endExpression()
		g.top().joins++
	case ',', pg.Token_OR, pg.Token_WHEN, pg.Token_THEN, pg.Token_ELSE:
		g.top().endExpression()
	case pg.Token_BETWEEN:
		g.top().inBetween++
		g.top().operators++
	case pg.Token_AND:
		if n := g.top(); n.inBetween > 0 {
			n.inBetween--
		} else {
			n.endExpression()
		}
	default:
		g.top().operators++
	}
}
