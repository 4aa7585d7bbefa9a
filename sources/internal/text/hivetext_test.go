package text_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/text"
	"github.com/pail/pail/sources/internal/text/hivetext"
)

// readHive returns the rows of a file, or the SQLSTATE of its error. It is read in pieces of the given size.
func readHive(t *testing.T, columns, content string, size int64, options ...string) string {
	t.Helper()
	hiveTypes, err := hivetype.Parse("struct<" + columns + ">")
	if err != nil {
		t.Fatal(err)
	}
	config := format.Config{HiveTypes: hiveTypes}
	for pair := range slices.Chunk(options, 2) {
		option := statement.Option{Name: pair[0], Value: pair[1]}
		if err := hivetext.Definition.Check(option); err != nil {
			return string(sqlerr.From(err).Code)
		}
		config.Options = append(config.Options, option)
	}
	f := hivetext.Definition.New(config)
	if stated, ok := f.(*text.Stated); ok {
		f = text.Shrunk{Stated: stated, Size: size}
	}
	file, err := formattest.Describe(t.Context(), f, []byte(content))
	var rows []string
	if err == nil {
		rows, err = formattest.Rows(t.Context(), file, nil, math.MaxInt)
	}
	if err != nil {
		return string(sqlerr.From(err).Code)
	}
	return strings.Join(rows, " / ")
}

func TestHiveTextLines(t *testing.T) {
	const pair = "n:int,s:string"
	for _, c := range []struct {
		columns, content, want string
		options                []string
	}{
		{pair, "1\x01a, \"b\"\n2\x01\n3\x01\\N\n4\n\n5\x01x\x01extra", `1|a, "b" / 2| / 3|NULL / 4|NULL / NULL|NULL / 5|x`, nil},
		{"s:string", "a\r\n\r\nb\rc\n\n", "a /  / b / c / ", nil},
		{pair, "", "", nil},
		{pair, "", "", []string{"encoding", "latin1"}},
		{pair, "n\ts\n\n1\ta\n2\tb\nTotal\n\n", "1|a / 2|b", []string{"delimiter", `\t`, "header_lines", "2", "footer_lines", "2"}},
		{pair, "n,s\n1,a", "", []string{"header_lines", "5"}},
		{pair, "1,a\n2,b", "", []string{"footer_lines", "5"}},
		{pair, "n,s\n1,a\nTotal,1\n", "NULL|s / 1|a / NULL|1", []string{"delimiter", ","}},
		{pair, "1,\n,\\N", `1|NULL / NULL|\N`, []string{"delimiter", ",", "null", ""}},
		{pair, "1,a\\,b\\\\\\n,c\n2,\\N\n3,\\\\N\n4,a\\", "1|a,b\\\n / 2|NULL / 3|\\N / 4|a\\", []string{"delimiter", ",", "escape", `\`}},
		{pair, "1\xfeé\n", "1|é", []string{"delimiter", `\376`}},
		{pair, "1\x01\xe9\n", "1|é", []string{"encoding", "latin1"}},
		{pair, "1\x01\xe9\n", "22021", nil},
		{"n:int", "1\x01\xe9\n", "1", nil},
		{pair, "", "22023", []string{"delimiter", "||"}},
		{"", "1", "22023", nil},
		{"v:variant", "1", "0A000", nil},
		{"a:array<int>,m:map<string,int>", "1:x:3,a=1:b:a=2:\\N=3\n,\n", `{1,NULL,3}|{"a": 1, "b": null} / {}|{}`,
			[]string{"delimiter", ",", "collection_delimiter", ":", "map_key_delimiter", "="}},
		{"s:struct<a:int,B:array<string>,c:date>", "1\x02x\x03\\N\n\\N\n\n",
			`{"B": ["x", null], "a": 1, "c": null} / NULL / {"B": null, "a": null, "c": null}`, nil},
		{"m:map<int,array<decimal(3,1)>>,u:uniontype<int,string>", "1\x031.25\x042\x022\x03\x011\x02x\n", `{"1": [1.3, 2.0], "2": []}|"x"`, nil},
	} {
		for _, size := range []int64{1 << 20, 1, 7} {
			if got := readHive(t, c.columns, c.content, size, c.options...); got != c.want {
				t.Errorf("%q in pieces of %d:\n got %q\nwant %q", c.content, size, got, c.want)
			}
		}
	}
}

func TestHiveTextValues(t *testing.T) {
	// Each text is followed by its value.
	for typ, cases := range map[string][]string{
		"boolean": {"TRUE", "t", "false", "f", "1", "NULL", "t", "NULL", " true", "NULL"},
		"tinyint": {"127", "127", "-128", "-128", "128", "NULL", "+5", "5", "1.9", "1", "-.5", "0", "7.", "7", " 1", "NULL", "1e1", "NULL", "", "NULL"},
		"bigint":  {"-9223372036854775808", "-9223372036854775808", "9223372036854775808", "NULL", "1_0", "NULL", "-", "NULL"},
		"float":   {"0.1", "0.1", "1e40", "Infinity"},
		"double":  {" 1.5e3 ", "1500", "-0.0", "-0", "NaN", "NaN", "-Infinity", "-Infinity", "inf", "NULL", "2d", "2", "1,5", "NULL"},
		"decimal(5,2)": {
			"7.125", "7.13", "-7.125", "-7.13", "1.5", "1.50", "999.995", "NULL", "1e2", "100.00", " 2", "NULL", "NaN", "NULL", ".", "NULL",
		},
		"varchar(3)": {"äöüß", "äöü", "a ", "a "},
		"char(3)":    {"äöüß", "äöü", "a ", "a"},
		"binary":     {"AQI=", `\x0102`, "AQI", `\x0102`, "a!", `\x6121`, "t", `\x74`},
		"date":       {"2024-2-9", "2024-02-09", "2024-02-29 10:00:00", "2024-02-29", "2023-02-29", "NULL", "20240229", "NULL"},
		"timestamp": {
			"2024-01-02 03:04:05.123456789", "2024-01-02 03:04:05.123456", "2024-1-2 3:4:5.5", "2024-01-02 03:04:05.5",
			"2024-01-02", "2024-01-02 00:00:00", "2024-01-02T03:04", "2024-01-02 03:04:00", "2024-01-02 24:00:00", "NULL", "now", "NULL",
		},
		"timestamp with local time zone": {"2024-01-02 03:04:05.0 America/New_York", "2024-01-02 08:04:05+00"},
	} {
		for pair := range slices.Chunk(cases, 2) {
			if got := readHive(t, "v:"+typ, pair[0]+"\n", 1<<20); got != pair[1] {
				t.Errorf("%s %q: got %s, want %s", typ, pair[0], got, pair[1])
			}
		}
	}
}
