package parser_test

import (
	"strings"
	"testing"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/parser"
)

func TestBadBytesAreRefused(t *testing.T) {
	for _, sql := range []string{"SELECT 1 \x00 WHERE false", "SELECT '\xff'", `SELECT E'\xff'`} {
		if _, err := parser.Parse(sql); !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) {
			t.Errorf("%q: got %v", sql, err)
		}
	}
	if _, err := parser.Parse(strings.Repeat(" ", 17<<20)); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) {
		t.Errorf("a long text: got %v", err)
	}
}

func TestDeepChainsAreRefused(t *testing.T) {
	for _, link := range []string{
		"+1", "::int", " IS NULL", " UNION ALL SELECT 1, 2", " JOIN t ON a AND b", " BETWEEN 1 AND 2 ISNULL", " + t.and", " + t./**/or",
		" + CASE WHEN a AND b THEN 1 END", " + f(1, 2)", " COLLATE c", " case UNION SELECT 1 end UNION SELECT 1",
	} {
		if _, err := parser.Parse("SELECT 1" + strings.Repeat(link, 30_000)); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%q: got %v", link, err)
		}
	}
	nested := "SELECT " + strings.Repeat("(", 50) + "1" + strings.Repeat(strings.Repeat("+1", 1000)+")", 50)
	if _, err := parser.Parse(nested); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("chains within chains: got %v", err)
	}
}

func TestLongFlatStatementsBind(t *testing.T) {
	mustQuery(t, "SELECT 1 FROM t WHERE id IN (0"+strings.Repeat(", -1", 100_000)+")")
	mustQuery(t, "SELECT 1 FROM t WHERE true"+strings.Repeat(" OR id BETWEEN 1 AND 2 AND id > 0", 3000))
	mustQuery(t, "VALUES (1, NULL)"+strings.Repeat(", (1 + 1, 'a'::text)", 5000))
	mustQuery(t, "SELECT CASE"+strings.Repeat(" WHEN 1 = 2 THEN 3", 3000)+" END")
	mustQuery(t, "SELECT 1"+strings.Repeat("+1", 1900))
	mustQuery(t, strings.Repeat("SELECT 1 UNION SELECT 2;", 3000))
	union := mustQuery(t, "SELECT 1"+strings.Repeat(" UNION ALL SELECT t.id FROM t JOIN u ON true", 1900))
	if arms := len(union.Root.(*plan.SetOperation).Arms); arms != 1901 {
		t.Errorf("got %d arms in one union", arms)
	}
}
