package codec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// A bit string is stored as its text: a byte, '0' or '1', for each bit.

// parseBits reads binary digits, or hexadecimal ones after an x.
func parseBits(s string) (string, error) {
	if s == "" || s[0]|' ' != 'x' {
		if s != "" && s[0]|' ' == 'b' {
			s = s[1:]
		}
		if rest := strings.TrimLeft(s, "01"); rest != "" {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `"%.1s" is not a valid binary digit`, rest)
		}
		return s, nil
	}
	var bits []byte
	for _, digit := range s[1:] {
		n, err := strconv.ParseUint(string(digit), 16, 4)
		if err != nil {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `"%c" is not a valid hexadecimal digit`, digit)
		}
		bits = fmt.Appendf(bits, "%04b", n)
	}
	return string(bits), nil
}

func fitBits(t types.Type, bits string, explicit bool) (string, error) {
	switch n, _ := t.Length(); {
	case len(bits) == n || len(bits) < n && t.ID == types.VarbitID:
		return bits, nil
	case explicit:
		return bits[:min(n, len(bits))] + strings.Repeat("0", max(n-len(bits), 0)), nil
	case t.ID == types.VarbitID:
		return "", sqlerr.New(sqlerr.StringDataRightTruncation, "bit string too long for type %s", t.FullName())
	}
	return "", sqlerr.New(sqlerr.StringDataLengthMismatch, "bit string length %d does not match type %s", len(bits), t.FullName())
}

func appendBinaryBits(dst []byte, bits string) []byte {
	dst = appendInteger(dst, int64(len(bits)), 4)
	for i := range len(bits) {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= bits[i] & 1 << (7 - i%8)
	}
	return dst
}

func (r *binaryReader) bits() (string, error) {
	n := int(r.integer(4))
	if n < 0 {
		return "", invalidBinary("invalid length in external bit string")
	}
	var bits []byte
	for _, b := range r.take((n + 7) / 8) {
		bits = fmt.Appendf(bits, "%08b", b)
	}
	return string(bits[:min(n, len(bits))]), nil
}
