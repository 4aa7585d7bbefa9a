// Package inet encodes the values of inet and cidr as strings whose bytes order as the values do: the family, the
// network, the length of its mask, and then the whole address.
package inet

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

// Encode returns the value of an address with a mask.
func Encode(p netip.Prefix) string {
	encoded := append([]byte{byte(p.Addr().BitLen())}, p.Masked().Addr().AsSlice()...)
	return string(append(append(encoded, byte(p.Bits())), p.Addr().AsSlice()...))
}

// Decode undoes Encode.
func Decode(encoded string) netip.Prefix {
	size := int(encoded[0]) / 8
	address, _ := netip.AddrFromSlice([]byte(encoded[size+2:]))
	return netip.PrefixFrom(address, int(encoded[size+1]))
}

// Parse reads the text of an inet or, as a network, of a cidr.
func Parse(text string, isNetwork bool) (netip.Prefix, error) {
	name := "inet"
	if isNetwork {
		name = "cidr"
	}
	p, ok := parse(text, isNetwork)
	switch {
	case !ok:
		return p, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, name, text)
	case isNetwork && p != p.Masked():
		return p, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).
			WithDetail("Value has bits set to right of mask.")
	}
	return p, nil
}

func parse(text string, isNetwork bool) (netip.Prefix, bool) {
	written, mask, hasMask := strings.Cut(text, "/")
	length, err := strconv.ParseUint(mask, 10, 8)
	if hasMask && err != nil {
		return netip.Prefix{}, false
	}
	bits := int(length)
	if strings.Contains(written, ":") {
		address, err := netip.ParseAddr(written)
		if !hasMask {
			bits = address.BitLen()
		}
		p := netip.PrefixFrom(address, bits)
		return p, err == nil && address.Zone() == "" && p.IsValid() && (len(mask) < 2 || mask[0] != '0')
	}
	given, ok := parseOctets(written, isNetwork)
	var octets [4]byte
	if !ok || copy(octets[:], given) < len(given) {
		return netip.Prefix{}, false
	}
	switch {
	case !hasMask && isNetwork:
		bits = classfulBits(octets[0], len(given))
	case !hasMask:
		bits = 32
	}
	p := netip.PrefixFrom(netip.AddrFrom4(octets), bits)
	return p, p.IsValid() && (isNetwork || bits/8 <= len(given))
}

// parseOctets reads decimal numbers with dots between them or, for a network, hexadecimal digits after 0x.
func parseOctets(written string, isNetwork bool) (octets []byte, ok bool) {
	if !isNetwork {
		written = strings.TrimSuffix(written, ".")
	} else if len(written) > 2 && strings.EqualFold(written[:2], "0x") {
		octets, err := hex.DecodeString(written[2:] + strings.Repeat("0", len(written)%2))
		return octets, err == nil
	}
	octets = make([]byte, 0, 4)
	for part := range strings.SplitSeq(written, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return nil, false
		}
		octets = append(octets, byte(n))
	}
	return octets, true
}

// classfulBits is the mask that a network with none is given: that of its class, or as long as the octets that are written.
func classfulBits(first byte, octets int) int {
	class := 8
	switch {
	case first >= 240:
		class = 32
	case first == 224 && octets == 1:
		return 4
	case first >= 224:
	case first >= 192:
		class = 24
	case first >= 128:
		class = 16
	}
	return max(class, 8*octets)
}

// AppendAddress appends an address. One of IPv6 that begins with 96 zeros ends as one of IPv4 does, as in PostgreSQL.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	if raw := address.As16(); address.Is6() && [12]byte(raw[:12]) == [12]byte{} && raw[12]|raw[13] != 0 {
		return netip.AddrFrom4([4]byte(raw[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

// Append appends the text form, which leaves out the mask of a single host unless withMask is set.
func Append(dst []byte, p netip.Prefix, withMask bool) []byte {
	if dst = AppendAddress(dst, p.Addr()); withMask || !p.IsSingleIP() {
		dst = strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
	}
	return dst
}
