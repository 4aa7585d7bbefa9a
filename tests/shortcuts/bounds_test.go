package shortcuts

import "testing"

func TestExtremesAndFirstRowsLeaveMostFilesUnread(t *testing.T) {
	conn := open(t, 1) // more workers would each begin a file before any had a bound
	bytesRead := func(sql string) int {
		before := conn.Counters()["pail_scan_bytes_total"]
		conn.Must(sql)
		return conn.Counters()["pail_scan_bytes_total"] - before
	}
	for _, sql := range []string{
		"SELECT max(id) FROM (SELECT * FROM sales @) s",
		"SELECT min(id) FROM (SELECT * FROM sales @) s",
		"SELECT min(id), max(id), count(*) FROM (SELECT * FROM sales @) s",
		"SELECT max(day), max(id) FROM (SELECT * FROM sales WHERE units = 4 @) s",
		"SELECT max(id) FROM (SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE coalesce(region, 1) = 1 @) s",
		"SELECT id, note FROM (SELECT * FROM sales @) s ORDER BY id DESC LIMIT 3",
		"SELECT id, note FROM (SELECT * FROM sales @) s ORDER BY day, id DESC LIMIT 3",
	} {
		checkAnswer(t, conn, sql)
		if got, all := bytesRead(unfenced(sql)), bytesRead(fenced(sql)); got > all/2 {
			t.Errorf("%s read %d bytes of %d", sql, got, all)
		}
	}
}

func TestBoundsKeepEveryRowThatMatters(t *testing.T) {
	conn := open(t, 3)
	for _, sql := range []string{
		"SELECT min(day), max(day), min(units), max(shop), min(id) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), sum(units), count(day), min(day), avg(price) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), min(note) FROM (SELECT * FROM sales @) s",
		"SELECT max(id) FILTER (WHERE id < 10), min(id) FILTER (WHERE id > 80000) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), min(day) FROM (SELECT * FROM sales WHERE note = 'none' @) s",
		"SELECT max(id), max(size) FROM (SELECT id, size FROM sales JOIN shops USING (shop) WHERE id < 30 OR size = 0 @) s",
		"SELECT max(n), max(day) FROM (SELECT day, count(*) AS n FROM sales GROUP BY 1 @) s",
		"SELECT item, max(id) FROM (SELECT * FROM sales @) s GROUP BY 1",
		"SELECT part, max(id) FROM (SELECT * FROM sales @) s GROUP BY 1",
		"SELECT day FROM (SELECT * FROM sales @) s ORDER BY day DESC NULLS LAST LIMIT 600",
		"SELECT day, id FROM (SELECT * FROM sales @) s ORDER BY day DESC, id LIMIT 5",
		"SELECT units, id FROM (SELECT * FROM sales @) s ORDER BY units, id DESC LIMIT 5",
		"SELECT price, id FROM (SELECT * FROM sales @) s ORDER BY price DESC NULLS LAST, id LIMIT 3000 OFFSET 70",
		"SELECT note, id FROM (SELECT * FROM sales @) s ORDER BY note NULLS FIRST, id DESC LIMIT 200",
		"SELECT weight, id FROM (SELECT id, weight FROM sales JOIN shops USING (shop) @) s ORDER BY weight DESC, id LIMIT 900",
	} {
		checkAnswer(t, conn, sql)
	}
}
