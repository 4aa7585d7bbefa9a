package text_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/text"
)

// sample is a file, and its header and rows as formattest spells them, or else its SQLSTATE and some words of its error.
type sample struct {
	name, content, want string
	options             []string
	declared            []table.Column
}

func (s sample) format(t *testing.T, syntax text.Syntax) *text.Format {
	var options text.Options
	for pair := range slices.Chunk(s.options, 2) {
		if err := options.Set(statement.Option{Name: pair[0], Value: pair[1]}); err != nil {
			t.Fatal(err)
		}
	}
	return text.NewFormat(syntax, options, s.declared)
}

func read(t *testing.T, f *text.Format, content string) (string, error) {
	file, err := formattest.Describe(t.Context(), f, []byte(content))
	if err != nil {
		return "", err
	}
	rows, err := formattest.Rows(t.Context(), file, nil, math.MaxInt)
	return strings.Join(append([]string{formattest.Header(file)}, rows...), " / "), err
}

// check reads each sample whole, and again in pieces that end in every place.
func check(t *testing.T, syntax text.Syntax, samples []sample) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			for _, size := range []int64{1 << 20, 1, 7, 20} {
				f := s.format(t, syntax)
				f.Shrink(size, size)
				got, err := read(t, f, s.content)
				if code, words, _ := strings.Cut(s.want, " "); err != nil {
					if !sqlerr.Is(err, sqlerr.Code(code)) || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), formattest.Path) {
						t.Fatalf("in pieces of %d: got %#v, want %s", size, err, s.want)
					}
				} else if got != s.want {
					t.Fatalf("in pieces of %d:\n got %q\nwant %q", size, got, s.want)
				}
			}
		})
	}
}
