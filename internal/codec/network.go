package codec

import (
	"net/netip"

	"github.com/pail/pail/internal/codec/inet"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// The address families, as the binary form numbers them.
const ipv4Family, ipv6Family = 2, 3

func parseNetwork(t types.Type, s string) (string, error) {
	p, err := inet.Parse(s, t.ID == types.CidrID)
	if err != nil {
		return "", err
	}
	return inet.Encode(p), nil
}

func appendBinaryNetwork(dst []byte, t types.Type, encoded string) []byte {
	p, family := inet.Decode(encoded), byte(ipv4Family)
	if p.Addr().Is6() {
		family = ipv6Family
	}
	address := p.Addr().AsSlice()
	return append(append(dst, family, byte(p.Bits()), byte(vector.Bit(t.ID == types.CidrID)), byte(len(address))), address...)
}

func (r *binaryReader) network(t types.Type) (string, error) {
	family, bits, _ := r.integer(1), int(uint8(r.integer(1))), r.integer(1)
	address, ok := netip.AddrFromSlice(r.take(int(r.integer(1))))
	p := netip.PrefixFrom(address, bits)
	if !ok || !p.IsValid() || family != ipv4Family+int64(vector.Bit(address.Is6())) || t.ID == types.CidrID && p != p.Masked() {
		return "", invalidBinary(`invalid external "%s" value`, t)
	}
	return inet.Encode(p), nil
}
