package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
)

// Each file of testdata holds expressions, each followed by a line with PostgreSQL 16's answer.
func TestExpressionsGivePostgresAnswers(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for pair := range slices.Chunk(strings.Split(strings.TrimSpace(string(content)), "\n"), 2) {
				got, err := answer(t, pair[0])
				if err != nil {
					got = "error " + string(sqlerr.From(err).Code)
				}
				if want := strings.TrimSpace(pair[1]); got != want {
					t.Errorf("%s\n got %s (%v)\nwant %s", pair[0], got, err, want)
				}
			}
		})
	}
}

func answer(t *testing.T, expression string) (_ string, err error) {
	defer sqlerr.Recover(&err)
	env := &function.Env{Context: t.Context(), Style: codec.DefaultStyle()}
	parsed, err := parser.Parse("SELECT " + expression)
	if err != nil {
		return "", err
	}
	bound, err := parsed[0].BindSimple(parser.Environment{Style: env.Style})
	if err != nil {
		return "", err
	}
	e := bound.(*statement.Select).Query.Root.(*plan.Project).Items[0].Expr
	v, err := (&expr.Context{Env: env}).Constant(e)
	if err != nil || v.Null {
		return fmt.Sprintf("%s null", e.ResultType()), err
	}
	text := codec.Format(e.ResultType(), v, env.Style)
	if strconv.CanBackquote(text) && !strings.Contains(text, "\t") {
		return fmt.Sprintf("%s `%s`", e.ResultType(), text), nil
	}
	return fmt.Sprintf("%s %q", e.ResultType(), text), nil
}
