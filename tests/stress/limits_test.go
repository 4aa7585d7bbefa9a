//go:build stress

package stress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

func TestLimitsAreRefusedQuickly(t *testing.T) {
	s := serve(t, small)
	for _, limit := range []struct {
		head, each, tail string
		counts           []int
		code             string
	}{
		{"SELECT 1", " ", "", []int{16 << 20, 60 << 20}, "54000"},
		{"SELECT 1", "+1", "", []int{2001, 200_000}, "54001"},
		{"SELECT FROM (SELECT)", ",(SELECT)", "", []int{500, 20_000}, "54001"},
		{"SELECT 1", ",1", "", []int{1664, 50_000}, "54011"},
		{"SELECT concat(1", ",1", ")", []int{100, 50_000}, "54023"},
		{"SELECT FROM nation GROUP BY CUBE (n_name", ",n_name", ")", []int{12, 5000}, "54"},
		{"SELECT FROM nation GROUP BY GROUPING SETS (()", ",()", ")", []int{4096, 50_000}, "54001"},
		{"SELECT repeat('x', 268435457", "*3", ")", []int{0, 1}, "54000"},
		{"SELECT repeat('x', 1e9::int)", "", "", []int{0}, "54000"},
		{"SELECT lpad('x', 67108865", "*30", ")", []int{0, 1}, "54000"},
	} {
		for _, count := range limit.counts {
			c, sql, start := s.connect(), limit.head+strings.Repeat(limit.each, count)+limit.tail, time.Now()
			if _, err := c.run(sql); !strings.HasPrefix(codeOf(err), limit.code) || time.Since(start) > time.Second {
				t.Errorf("%.30s, %d times: %v after %v", sql, count, err, time.Since(start))
			}
			c.must(pointQuery)
		}
	}
}

// refused fails the test unless try gives an error with a code in under a second, and the server then answers.
func (s *server) refused(what, code string, try func() error) {
	s.t.Helper()
	start := time.Now()
	if err := try(); codeOf(err) != code || time.Since(start) > time.Second {
		s.t.Errorf("%s: %v after %v", what, err, time.Since(start))
	}
	s.connect().must(pointQuery)
}

func TestProtocolLimitsAreRefusedQuickly(t *testing.T) {
	s := serve(t, small)
	for kind, limit := range map[byte]uint32{'Q': 64 << 20, 'P': 64 << 20, 'B': 64 << 20, 'D': 10_000} {
		for _, length := range []uint32{limit + 5, 1<<31 - 1} {
			c := s.connect()
			s.refused(fmt.Sprintf("a message %c of %d bytes", kind, length), "08P01", func() error {
				if _, err := c.Conn().Write(binary.BigEndian.AppendUint32([]byte{kind}, length)); err != nil {
					return err
				}
				_, err := c.ReceiveMessage(t.Context())
				return err
			})
		}
	}
	for _, length := range []int{10_000, 60_000} {
		s.refused("a long start-up packet", "08P01", func() error {
			_, err := pgconn.Connect(t.Context(), s.address()+" application_name="+strings.Repeat("x", length))
			return err
		})
	}
	for _, number := range []int{65_536, 2_000_000_000} {
		c := s.connect()
		s.refused("a parameter's number", "42P02", func() error {
			_, err := c.Prepare(t.Context(), "", fmt.Sprintf("SELECT $%d", number), nil)
			return err
		})
	}
	for _, each := range []string{"PREPARE p%d AS SELECT 1", "DECLARE c%d CURSOR FOR SELECT 1"} {
		c := s.connect()
		c.must("BEGIN")
		for i := range 10_000 {
			c.must(fmt.Sprintf(each, i))
		}
		s.refused(each, "54000", func() error {
			_, err := c.run(fmt.Sprintf(each, 10_000))
			return err
		})
	}
}

func TestConnectionsBeyondTheLimitAreRefusedQuickly(t *testing.T) {
	s := serve(t, small, "--max-connections", "2")
	c, _ := s.connect(), s.connect()
	for range 500 {
		start := time.Now()
		if _, err := pgconn.Connect(t.Context(), s.address()); codeOf(err) != "53300" || time.Since(start) > time.Second {
			t.Fatalf("%v after %v", err, time.Since(start))
		}
	}
	c.must(pointQuery)
}

func TestLongListsWork(t *testing.T) {
	c := serve(t, small).connect()
	for _, list := range []struct {
		head, each, tail string
		count            int
	}{
		{"SELECT count(*) FROM orders WHERE o_orderkey IN (0", ", %d", ")", 100_000},
		{"SELECT count(*) FROM (SELECT 0", " UNION ALL SELECT n_nationkey + %d FROM nation", ") t", 1000},
	} {
		measure := func(count int) time.Duration {
			var sql strings.Builder
			for i := range count {
				fmt.Fprintf(&sql, list.each, i)
			}
			start := time.Now()
			c.must(list.head + sql.String() + list.tail)
			return time.Since(start)
		}
		tenth, whole := measure(list.count/10), measure(list.count)
		if t.Logf("%s: %v, and %v for a tenth", list.head, whole, tenth); whole > 30*tenth {
			t.Error("want about linear time")
		}
	}
}
