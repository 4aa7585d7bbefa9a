package cast

import (
	"net/netip"

	"github.com/pail/pail/internal/codec/inet"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func ofNetwork(from, to types.Type) conversion {
	assignment := func(convert func(netip.Prefix) string) conversion {
		return conversion{context: function.Assignment, neverFails: true, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.String(convert(inet.Decode(v.String))), nil
		}}
	}
	switch {
	case from == types.Cidr && to == types.Inet:
		return unchanged(function.Implicit)
	case from == types.Inet && to == types.Cidr:
		return assignment(func(p netip.Prefix) string { return inet.Encode(p.Masked()) })
	case from.IsNetwork() && to.Category() == types.StringCategory && to != types.Name:
		// Unlike the text form, the cast shows the mask of a single host too.
		return assignment(func(p netip.Prefix) string { return string(inet.Append(nil, p, true)) })
	}
	return conversion{}
}
