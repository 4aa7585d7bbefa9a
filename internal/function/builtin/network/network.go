// Package network holds the operators and functions of inet and cidr.
package network

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/inet"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Functions returns the package's declarations.
func Functions() lift.Set { return slices.Concat(parts(), containment(), arithmetic()) }

func of[R lift.Stored](signature string, f func(netip.Prefix) R) *function.Function {
	return lift.Pure1(signature, func(encoded string) R { return f(inet.Decode(encoded)) })
}

func ofBoth[R lift.Stored](signature string, f func(a, b netip.Prefix) (R, error)) *function.Function {
	return lift.Try2(signature, func(a, b string) (R, error) { return f(inet.Decode(a), inet.Decode(b)) })
}

func single(address netip.Addr) string {
	return inet.Encode(netip.PrefixFrom(address, address.BitLen()))
}

// combine makes an address of the bytes of two of one family.
func combine(a, b netip.Addr, f func(a, b byte) byte) netip.Addr {
	raw := a.AsSlice()
	for i, other := range b.AsSlice() {
		raw[i] = f(raw[i], other)
	}
	address, _ := netip.AddrFromSlice(raw)
	return address
}

func or(a, b byte) byte { return a | b }

func complement(a netip.Addr) netip.Addr { return combine(a, a, func(a, _ byte) byte { return ^a }) }

func netmask(p netip.Prefix) netip.Addr {
	return netip.PrefixFrom(combine(p.Addr(), complement(p.Addr()), or), p.Bits()).Masked().Addr()
}

func parts() lift.Set {
	setMask := func(t types.Type) *function.Function {
		return lift.Try2(fmt.Sprintf("set_masklen(%s, int4) %[1]s", t), func(encoded string, bits int64) (string, error) {
			address := inet.Decode(encoded).Addr()
			if bits == -1 {
				return single(address), nil
			}
			p := netip.PrefixFrom(address, int(bits))
			if !p.IsValid() {
				return "", lift.Invalid("invalid mask length: %d", bits)
			}
			if t == types.Cidr {
				p = p.Masked()
			}
			return inet.Encode(p), nil
		})
	}
	return lift.Set{
		of("host(inet) text", func(p netip.Prefix) string { return string(inet.AppendAddress(nil, p.Addr())) }),
		of("abbrev(inet) text", func(p netip.Prefix) string { return string(inet.Append(nil, p, false)) }),
		of("abbrev(cidr) text", abbreviate),
		of("masklen(inet) int4", func(p netip.Prefix) int64 { return int64(p.Bits()) }),
		of("family(inet) int4", func(p netip.Prefix) int64 { return int64(4 + 2*vector.Bit(p.Addr().Is6())) }),
		of("network(inet) cidr", func(p netip.Prefix) string { return inet.Encode(p.Masked()) }),
		of("netmask(inet) inet", func(p netip.Prefix) string { return single(netmask(p)) }),
		of("hostmask(inet) inet", func(p netip.Prefix) string { return single(complement(netmask(p))) }),
		of("broadcast(inet) inet", func(p netip.Prefix) string {
			return inet.Encode(netip.PrefixFrom(combine(p.Addr(), complement(netmask(p)), or), p.Bits()))
		}),
		setMask(types.Inet), setMask(types.Cidr),
		ofBoth("inet_same_family(inet, inet) bool safe", func(a, b netip.Prefix) (bool, error) { return sameFamily(a, b), nil }),
		ofBoth("inet_merge(inet, inet) cidr", func(a, b netip.Prefix) (string, error) {
			if !sameFamily(a, b) {
				return "", lift.Invalid("cannot merge addresses from different families")
			}
			for !contains(a, b) {
				a = netip.PrefixFrom(a.Addr(), a.Bits()-1)
			}
			return inet.Encode(a.Masked()), nil
		}),
	}
}

// abbreviate leaves out the octets, or the groups, that lie beyond a network's mask.
func abbreviate(p netip.Prefix) string {
	mask := "/" + strconv.Itoa(p.Bits())
	if p.Addr().Is4() {
		return strings.Join(strings.Split(p.Addr().String(), ".")[:max((p.Bits()+7)/8, 1)], ".") + mask
	}
	if p.Bits() == 0 {
		return "::" + mask
	}
	raw, groups := p.Addr().As16(), make([]string, max((p.Bits()+15)/16, 2))
	var start, length, run int // of the longest run of zeros, and of the present one
	for i := range groups {
		if groups[i] = strconv.FormatUint(uint64(binary.BigEndian.Uint16(raw[2*i:])), 16); groups[i] != "0" {
			run = 0
		} else if run++; run > length {
			start, length = i+1-run, run
		}
	}
	switch {
	case length == 0:
		return strings.Join(groups, ":") + mask
	case start == 0 && len(groups) == 8 && (length == 6 || p.Addr().Is4In6()):
		address := string(inet.AppendAddress(nil, p.Addr()))
		if p.Bits() <= 120 {
			address = strings.TrimSuffix(address, ".0")
		}
		return address + mask
	}
	return strings.Join(groups[:start], ":") + "::" + strings.Join(groups[start+length:], ":") + mask
}

func sameFamily(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() }

func contains(a, b netip.Prefix) bool { return a.Bits() <= b.Bits() && a.Contains(b.Addr()) }

func containment() lift.Set {
	declare := func(symbol string, test func(a, b netip.Prefix) bool) *function.Function {
		return ofBoth(symbol+"(inet, inet) bool safe", func(a, b netip.Prefix) (bool, error) { return test(a, b), nil })
	}
	return lift.Set{
		declare(">>=", contains),
		declare("<<=", func(a, b netip.Prefix) bool { return contains(b, a) }),
		declare(">>", func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && contains(a, b) }),
		declare("<<", func(a, b netip.Prefix) bool { return a.Bits() > b.Bits() && contains(b, a) }),
		declare("&&", netip.Prefix.Overlaps),
	}
}

func arithmetic() lift.Set {
	bitwise := func(symbol, name string, f func(a, b byte) byte) *function.Function {
		return ofBoth(symbol+"(inet, inet) inet", func(a, b netip.Prefix) (string, error) {
			if !sameFamily(a, b) {
				return "", lift.Invalid("cannot %s inet values of different sizes", name)
			}
			return inet.Encode(netip.PrefixFrom(combine(a.Addr(), b.Addr(), f), max(a.Bits(), b.Bits()))), nil
		})
	}
	return lift.Set{
		bitwise("&", "AND", func(a, b byte) byte { return a & b }),
		bitwise("|", "OR", or),
		of("~(inet) inet", func(p netip.Prefix) string { return inet.Encode(netip.PrefixFrom(complement(p.Addr()), p.Bits())) }),
		lift.Try2("+(inet, int8) inet", plus),
		lift.Try2("+(int8, inet) inet", func(n int64, encoded string) (string, error) { return plus(encoded, n) }),
		lift.Try2("-(inet, int8) inet", func(encoded string, n int64) (string, error) { return plus(encoded, -n) }),
		ofBoth("-(inet, inet) int8", func(a, b netip.Prefix) (int64, error) {
			if !sameFamily(a, b) {
				return 0, lift.Invalid("cannot subtract inet values of different sizes")
			}
			// As in PostgreSQL, IPv6's addresses wrap around.
			n := new(big.Int).Sub(number(a), number(b))
			if all := new(big.Int).Lsh(big.NewInt(int64(n.Sign())), 128); n.BitLen() == 128 {
				n.Sub(n, all)
			}
			if n.IsInt64() {
				return n.Int64(), nil
			}
			return 0, errOutOfRange
		}),
	}
}

var errOutOfRange = sqlerr.New(sqlerr.NumericValueOutOfRange, "result is out of range")

func number(p netip.Prefix) *big.Int { return new(big.Int).SetBytes(p.Addr().AsSlice()) }

func plus(encoded string, n int64) (string, error) {
	p := inet.Decode(encoded)
	sum := new(big.Int).Add(number(p), big.NewInt(n))
	if sum.Sign() < 0 || sum.BitLen() > p.Addr().BitLen() {
		return "", errOutOfRange
	}
	address, _ := netip.AddrFromSlice(sum.FillBytes(p.Addr().AsSlice()))
	return inet.Encode(netip.PrefixFrom(address, p.Bits())), nil
}
