package users

import (
	"errors"
	"net/netip"
	"slices"
)

// TLSRule says which clients need TLS to log in. It is also the value of a flag. The zero value is auto.
type TLSRule uint8

// The rules.
const (
	TLSBeyondLoopback TLSRule = iota
	TLSAlways
	TLSNever
)

var ruleNames = []string{"auto", "on", "off"}

// Requires reports whether a client at an address needs TLS. An invalid address is that of no network.
func (r TLSRule) Requires(client netip.Addr) bool {
	return r == TLSAlways || r == TLSBeyondLoopback && client.IsValid() && !client.Unmap().IsLoopback()
}

// Set reads a rule's name.
func (r *TLSRule) Set(name string) error {
	i := slices.Index(ruleNames, name)
	if i < 0 {
		return errors.New("want auto, on or off")
	}
	*r = TLSRule(i)
	return nil
}

func (r *TLSRule) String() string { return ruleNames[*r] }

// Type names the value in a flag's usage.
func (*TLSRule) Type() string { return "WHEN" }
