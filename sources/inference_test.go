package sources

import (
	"strconv"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
)

// numberedFolder writes files that are named by their places.
func numberedFolder(t *testing.T, suffix string, contents []string) string {
	var pairs []string
	for i, content := range contents {
		pairs = append(pairs, strconv.Itoa(i)+suffix, content)
	}
	return folderOf(t, pairs...)
}

func TestATableIsDecidedAsAWhole(t *testing.T) {
	for _, c := range []struct {
		name, suffix string
		files        []string
		// want is the rows, or the SQLSTATE. told is a part of the notices or the error, and empty if there are none.
		want, told string
	}{
		{"names in another case", ".csv", []string{"id,amount\n1,7\n", "ID,Amount\n2,7.5\n"}, "1,7 2,7.5", ""},
		{"keys in another case", ".json", []string{`{"n":1}{"N":2}`, `{"N":3}`}, "1 2 3", ""},
		{"only the first has a header", ".csv", []string{"s,n\na,1\n", "b,2\nc,3\n", "d,\n"}, "a,1 b,2 c,3 d,NULL", "takes that of"},
		{"none has a header", ".csv", []string{"a,\nb,2\n", "c,3\nd,4\n", "e,n/a\n"}, "a,NULL b,2 c,3 d,4 e,n/a", `because of "n/a"`},
		{"a header with no rows", ".csv", []string{"s,n\n", "s,n\na,1\n"}, "a,1", ""},
		{"words under one header", ".csv", []string{"s,t\na,b\n", "s,t\nc,d\n"}, "a,b c,d", ""},
		{"words alone", ".csv", []string{"s,t\na,b\n"}, "a,b", "taken as its header"},
		{"words under none", ".csv", []string{"a,b\nc,d\n", "e,f\ng,h\n"}, "22P04", "option header"},
		{"a late header", ".csv", []string{"a,1\nb,2\n", "c,late\nd,4\n"}, "22P04", "option header"},
		{"a note among the data", ".csv", []string{"s,n\na,1\n", "Ask Ann\nfirst\n"}, "XX001", "none of the columns"},
		{"a short part's delimiter", ".csv", []string{"a;1\nb;2\nc;3\n", "x,1,2;4\n"}, "a,1 b,2 c,3 x,1,2,4", ""},
		{"two offices", ".csv", []string{"s,kg\na,1.250\n", "s;kg\nb;1,5\n"}, "a,1.250 b,1.5", ""},
		{"one office", ".csv", []string{"s;kg\na;1.250\n", "s;kg\nb;1.000,5\n"}, "a,1250 b,1000.5", ""},
		{"one office or two", ".csv", []string{"s\tkg\na\t1.250\n", "s\tkg\nb\t1,5\n"}, "a,1.250 b,1,5", "no one decimal mark"},
		{"two calendars", ".csv", []string{"day\n01/02/2024\n", "day\n31.01.2024\n"}, "01/02/2024 31.01.2024", "no one order"},
		{"each shows its calendar", ".csv", []string{"day\n01/31/2024\n", "day\n15/02/2024\n"}, "2024-01-31 2024-02-15", ""},
		{"two currencies", ".csv", []string{"paid\n$5\n", "paid\n€6\n"}, "$5 €6", "several currencies"},
		{"a long integer and an exponent", ".csv", []string{"n\n9007199254740993\n", "n\n1e2\n"}, "9007199254740993 100", ""},
		{"one order, and none", ".xml", []string{`<r><o n="1"/><o n="2"/></r>`, `<r><o n="3"><i a="x"/><i a="y"/></o></r>`, `<r day="3"></r>`},
			`1,NULL 2,NULL 3,[{"a": "x"} {"a": "y"}]`, ""},
		{"two row tags", ".xml", []string{`<r><o n="1"/><o n="2"/></r>`, `<r><p n="1"/><p n="2"/></r>`}, "22P04", "option row_tag"},
		{"a title", ".csv", []string{"Stock\n\ns,n\na,1\n"}, "a,1", "above line 3"},
		{"units", ".csv", []string{"s,n\n,kg\na,1\n"}, "a,1", "units or dashes"},
		{"units in the cells", ".csv", []string{"s,n\na,1%\n"}, "a,1%", "have units"},
		{"amounts in quotes", ".json", []string{`{"n":"1.50"}`}, "1.50", "are in quotes"},
		{"local dates in JSON", ".json", []string{`{"d":"31/01/2024"}`}, "31/01/2024", "not of ISO 8601"},
		{"the header again", ".csv", []string{"s,n\na,1\ns,n\nb,2\n"}, "a,1 b,2", "repeat the header"},
		{"a total in each", ".csv", []string{"s,n\na,1\nb,2\nTotal,3\n", "s,n\nc,4\nTotal,4\n"}, "a,1 b,2 c,4", "as a footer, from: Total,3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, messages := warned(t)
			tab, err := s.TableFunction("", "", options("location", numberedFolder(t, c.suffix, c.files)))
			if err != nil {
				wantCode(t, err, sqlerr.Code(c.want), c.told)
				return
			}
			wantEqual(t, rowsOf(t, tab.Table), c.want)
			if got := messages.String(); !strings.Contains(got, c.told) || c.told == "" && got != "" {
				t.Errorf("got the notices %q, want %q", got, c.told)
			}
		})
	}
}

func TestInspectStatesWhatWasInferred(t *testing.T) {
	folder := numberedFolder(t, ".csv", []string{"Report\n\nday;paid\n31.01.24;1.200,50\n01.02.24;3,00\nSumme;1.203,50\n"})
	in, err := Inspect(t.Context(), folder, nil)
	must(t, err)
	_, stated, _ := strings.Cut(strings.Join(strings.Fields(in.Declaration), " "), "format 'csv', ")
	wantEqual(t, stated, "skip '2', header 'true', delimiter ';', footer '1', decimal_separator ',', date_format 'DD.MM.YY' );")

	s, messages := warned(t)
	tab := filesAt(t, s, folder, "skip", "2", "header", "true", "delimiter", ";", "footer", "1", "decimal_separator", ",", "date_format", "DD.MM.YY")
	wantEqual(t, rowsOf(t, tab), "2024-01-31,1200.50 2024-02-01,3.00")
	wantEqual(t, messages.String(), "")
}
