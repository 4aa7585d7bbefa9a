package jsonpath

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
)

// maxTokens bounds the depth of a path, and with it all recursion over one.
const maxTokens = 20000

var tokenForm = regexp.MustCompile(`^(?s:\s+|/\*.*?\*/)*(` +
	`\$?"(?s:[^"\\]|\\.)*"|` +
	`\$[\w[:^ascii:]]+|(?:[\w[:^ascii:]]|\\u\{\w*\}|\\.)+|\*\*|&&|\|\||[=!<>]=|<>|(?s:.)|$)`)

// decimal has no leading zero, and an underscore only between digits.
const decimal = `((0|[1-9](_?\d)*)(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)`

var (
	numberForm    = regexp.MustCompile(`^(?i:0x[\da-f](_?[\da-f])*|0o[0-7](_?[0-7])*|0b[01](_?[01])*|` + decimal + `(e[-+]?\d(_?\d)*)?)`)
	emptyExponent = regexp.MustCompile(`^` + decimal + `[eE][-+](?:\D|$)`)
	wordForm      = regexp.MustCompile(`^[\w[:^ascii:]]*`)
)

// parser keeps its first error, and then sees only the end of the text.
type parser struct {
	rest, token         string
	tokens              int
	filters, subscripts int // open ones
	err                 error
}

// Parse reads a path. The result's strings may be parts of text.
func Parse(text string) (Path, error) {
	p := parser{rest: text}
	p.advance()
	if p.token == "" && p.err == nil {
		return Path{}, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := Path{Strict: !p.accept("lax") && p.accept("strict")}
	if path.Root = p.or(); p.token != "" {
		p.unexpected()
	}
	return path, p.err
}

func (p *parser) advance() (previous string) {
	m := tokenForm.FindStringSubmatch(p.rest)
	previous, p.token, p.rest = p.token, m[1], p.rest[len(m[0])-len(m[1]):]
	if number := numberForm.FindString(p.rest); number != "" {
		p.scanNumber(number)
	}
	p.rest = p.rest[len(p.token):]
	if p.tokens++; p.tokens > maxTokens {
		p.fail(sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded"))
	}
	return previous
}

// scanNumber sets the token, given the number that the text begins with. As in PostgreSQL's scanner, the longest
// reading wins: the number, the number with one character of junk, or a word such as the key in `$. 1st`.
func (p *parser) scanNumber(number string) {
	word := wordForm.FindString(p.rest)
	switch {
	case emptyExponent.MatchString(p.rest):
		p.fail(sqlerr.New(sqlerr.SyntaxError, `invalid numeric literal at or near "%s" of jsonpath input`, p.rest[:len(number)+2]))
	case len(word) > len(number)+1 || len(word) > len(number) && strings.ContainsAny(number, "xXoObB"):
		p.token = word
	case wordForm.FindString(p.rest[len(number):]) != "":
		p.fail(sqlerr.New(sqlerr.SyntaxError, `trailing junk after numeric literal at or near "%s%.1s" of jsonpath input`,
			number, p.rest[len(number):]))
	default:
		p.token = number
	}
}

func (p *parser) fail(err error) { p.err, p.token, p.rest = cmp.Or(p.err, err), "", "" }

func (p *parser) unexpected() {
	if p.token == "" {
		p.fail(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	}
	p.fail(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s" of jsonpath input`, p.token))
}

func (p *parser) accept(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected()
	}
}

// must fails unless n is a predicate or, if predicate is false, unless it is not one.
func (p *parser) must(predicate bool, n *Node) *Node {
	if n.IsPredicate() != predicate {
		p.unexpected()
	}
	return n
}

func (p *parser) binary(op Op, operand func() *Node, symbols ...string) *Node {
	n := operand()
	for slices.Contains(symbols, p.token) {
		n = &Node{Op: op, Left: p.must(op != Arithmetic, n), Text: p.advance(), Right: p.must(op != Arithmetic, operand())}
	}
	return n
}

func (p *parser) or() *Node      { return p.binary(Or, p.and, "||") }
func (p *parser) and() *Node     { return p.binary(And, p.comparison, "&&") }
func (p *parser) sum() *Node     { return p.binary(Arithmetic, p.product, "+", "-") }
func (p *parser) product() *Node { return p.binary(Arithmetic, p.unary, "*", "/", "%") }

func (p *parser) comparison() *Node {
	switch left := p.sum(); {
	case slices.Contains([]string{"==", "!=", "<>", "<", "<=", ">", ">="}, p.token):
		symbol := strings.Replace(p.advance(), "<>", "!=", 1)
		return &Node{Op: Comparison, Text: symbol, Left: p.must(false, left), Right: p.must(false, p.sum())}
	case p.accept("starts"):
		p.expect("with")
		return &Node{Op: StartsWith, Text: "starts with", Left: p.must(false, left), Right: p.primary()}
	case p.accept("like_regex"):
		n := &Node{Op: LikeRegex, Left: p.must(false, left), Text: p.quoted(p.advance())}
		if p.accept("flag") {
			n.Flags = p.quoted(p.advance())
		}
		if err := n.checkRegex(); err != nil {
			p.fail(err)
		}
		return n
	default:
		return left
	}
}

func (p *parser) unary() *Node {
	switch {
	case p.accept("!"):
		return &Node{Op: Not, Left: p.must(true, p.primary())}
	case p.token == "+" || p.token == "-":
		n := &Node{Op: Sign, Text: p.advance(), Left: p.must(false, p.unary())}
		if n.Left.Op != Literal || n.Left.Value.Kind() != jsonb.NumberKind {
			return n
		}
		if n.Text == "-" {
			n.Left.Value = jsonb.NewNumber(n.Left.Value.Number().Neg())
		}
		return n.Left
	}
	n := p.primary()
	if n.IsPredicate() && p.accept("is") {
		p.expect("unknown")
		return &Node{Op: IsUnknown, Left: n}
	}
	for p.token == "." || p.token == "[" || p.token == "?" {
		step := p.step()
		step.Left, n = n, step
	}
	return n
}

func (p *parser) parenthesized() *Node {
	p.expect("(")
	n := p.or()
	p.expect(")")
	return n
}

func (p *parser) primary() *Node {
	switch token := p.token; {
	case token == "(":
		return p.parenthesized()
	case p.accept("exists"):
		return &Node{Op: Exists, Left: p.must(false, p.parenthesized())}
	case p.accept("$"):
		return &Node{Op: Root, Text: "$"}
	case p.accept("@"):
		if p.filters == 0 {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "@ is not allowed in root expressions"))
		}
		return &Node{Op: Current, Text: "@"}
	case p.accept("last"):
		if p.subscripts == 0 {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "LAST is allowed only in array subscripts"))
		}
		return &Node{Op: Last, Text: "last"}
	case strings.HasPrefix(token, "$"):
		return &Node{Op: Variable, Text: p.name(p.advance()[1:])}
	case strings.HasPrefix(token, `"`):
		return &Node{Value: jsonb.NewString(p.quoted(p.advance()))}
	case token == "null" || token == "true" || token == "false":
		value, _ := jsonb.Parse(p.advance())
		return &Node{Value: value}
	}
	number, err := numeric.Parse(strings.ReplaceAll(p.token, "_", ""))
	if err != nil || numberForm.FindString(p.token) != p.token {
		p.unexpected()
		return &Node{Value: jsonb.Null}
	}
	p.advance()
	return &Node{Value: jsonb.NewNumber(number)}
}

func (p *parser) quoted(token string) string {
	if len(token) < 2 || token[0] != '"' {
		p.unexpected()
		return ""
	}
	return p.unescaped(token[1 : len(token)-1])
}

func (p *parser) name(token string) string {
	r, _ := utf8.DecodeRuneInString(token)
	if token != "" && (r == '_' || r == '\\' || r >= utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return p.unescaped(token)
	}
	return p.quoted(token)
}

func (p *parser) unescaped(s string) string {
	text, err := unescape(s)
	if err != nil {
		p.fail(err)
	}
	return text
}

func (p *parser) step() *Node {
	switch opening := p.advance(); {
	case opening == "?":
		p.filters++
		defer func() { p.filters-- }()
		return &Node{Op: Filter, Right: p.must(true, p.parenthesized())}
	case opening == "[":
		return p.subscript()
	case p.accept("*"):
		return &Node{Op: AnyKey}
	case p.accept("**"):
		return p.levels()
	}
	name := p.name(p.advance())
	if !p.accept("(") {
		return &Node{Op: Key, Text: name}
	}
	if name = strings.ToLower(name); name == "datetime" {
		return p.datetime()
	}
	if !slices.Contains([]string{"type", "size", "double", "ceiling", "floor", "abs", "keyvalue"}, name) {
		p.unexpected()
	}
	p.expect(")")
	return &Node{Op: Method, Text: name}
}

func (p *parser) subscript() *Node {
	defer p.expect("]")
	if p.accept("*") {
		return &Node{Op: AnyIndex}
	}
	n := &Node{Op: Index}
	for p.subscripts++; n.Ranges == nil || p.accept(","); {
		r := [2]*Node{p.must(false, p.sum())}
		if p.accept("to") {
			r[1] = p.must(false, p.sum())
		}
		n.Ranges = append(n.Ranges, r)
	}
	p.subscripts--
	return n
}

// datetime keeps the method's template, if it has one, as the node's value.
func (p *parser) datetime() *Node {
	n := &Node{Op: Method, Text: "datetime"}
	if p.token != ")" {
		n.Value = jsonb.NewString(p.quoted(p.advance()))
	}
	p.expect(")")
	return n
}

func (p *parser) levels() *Node {
	level := func() int {
		n, err := strconv.Atoi(p.token)
		if p.accept("last") {
			return Unbounded
		} else if err != nil {
			p.unexpected()
		}
		p.advance()
		return n
	}
	n := &Node{Op: Descendants, Final: Unbounded}
	if p.accept("{") {
		n.First = level()
		if n.Final = n.First; p.accept("to") {
			n.Final = level()
		}
		p.expect("}")
	}
	return n
}
