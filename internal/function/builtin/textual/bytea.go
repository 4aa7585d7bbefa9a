package textual

import (
	"math/bits"
	"strings"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
)

func bytewise() lift.Set {
	return lift.Set{
		lift.Pure2("ltrim(bytea, bytea) bytea", trimLeftBytes),
		lift.Pure2("rtrim(bytea, bytea) bytea", trimRightBytes),
		lift.Pure2("btrim(bytea, bytea) bytea", func(s, set string) string { return trimLeftBytes(trimRightBytes(s, set), set) }),
		lift.Try2("get_byte(bytea, int4) int4", func(s string, i int64) (int64, error) {
			if err := checkIndex(i, len(s)); err != nil {
				return 0, err
			}
			return int64(s[i]), nil
		}),
		lift.Try2("get_bit(bytea, int8) int4", func(s string, i int64) (int64, error) {
			if err := checkIndex(i, 8*len(s)); err != nil {
				return 0, err
			}
			return int64(s[i/8] >> (i % 8) & 1), nil
		}),
		lift.Try3("set_byte(bytea, int4, int4) bytea", func(s string, i, value int64) (string, error) {
			if err := checkIndex(i, len(s)); err != nil {
				return "", err
			}
			return s[:i] + string([]byte{byte(value)}) + s[i+1:], nil
		}),
		lift.Try3("set_bit(bytea, int8, int4) bytea", setBit),
		lift.Pure1("bit_count(bytea) int8", func(s string) (n int64) {
			for _, b := range []byte(s) {
				n += int64(bits.OnesCount8(b))
			}
			return n
		}),
	}
}

func trimLeftBytes(s, set string) string {
	for s != "" && strings.IndexByte(set, s[0]) >= 0 {
		s = s[1:]
	}
	return s
}

func trimRightBytes(s, set string) string {
	for s != "" && strings.IndexByte(set, s[len(s)-1]) >= 0 {
		s = s[:len(s)-1]
	}
	return s
}

func checkIndex(i int64, length int) error {
	if i < 0 || i >= int64(length) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", i, length-1)
	}
	return nil
}

func setBit(s string, i, value int64) (string, error) {
	if err := checkIndex(i, 8*len(s)); err != nil {
		return "", err
	}
	if value&^1 != 0 {
		return "", lift.Invalid("new bit must be 0 or 1")
	}
	raw := []byte(s)
	raw[i/8] = raw[i/8]&^(1<<(i%8)) | byte(value)<<(i%8)
	return string(raw), nil
}
