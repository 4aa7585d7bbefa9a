package history

import "testing"

func TestShape(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT  Count(*)\nFROM t WHERE id IN (1,2, -3.5e7) -- today\n;":      "select count(*) from t where id in (?)",
		`select t."A""b" - 1, x>=-2 from t /* why */ where y = $12::int4`:     `select t."A""b" - ?, x >= ? from t where y = ?::int4`,
		`INSERT INTO t2 VALUES (1, 'it''s'), (2, E'\'a'), (.5, $a$ ' $a$)`:    "insert into t2 values (?)",
		`SELECT note->>'a' FROM é WHERE day > date '2024-01-01' AND x = 'cut`: "select note ->> ? from é where day > date ? and x = ?",
		"": "",
	} {
		if got := Shape(sql); got != want {
			t.Errorf("%s\nhas the shape %s", sql, got)
		}
	}
}

func FuzzShape(f *testing.F) {
	f.Add(`SELECT -1, $1, $$a$$, E'\`)
	f.Fuzz(func(t *testing.T, sql string) {
		if padded := Shape(" /* */ " + sql); padded != Shape(sql) {
			t.Errorf("a comment changes the shape to %q", padded)
		}
	})
}
