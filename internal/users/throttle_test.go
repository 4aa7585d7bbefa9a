package users

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

func TestFailuresSlowTheirOwnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		try := func(address string, right bool, wait time.Duration) {
			t.Helper()
			start := time.Now()
			if throttle.Try(t.Context(), netip.MustParseAddr(address), func() bool { return right }) != right || time.Since(start) != wait {
				t.Errorf("%s waited %s, want %s", address, time.Since(start), wait)
			}
		}
		for _, wait := range []time.Duration{0, 0, 0, firstDelay, 2 * firstDelay, 4 * firstDelay, longestDelay, longestDelay} {
			try("2001:db8::1", false, wait)
		}
		try("192.0.2.1", true, 0)
		try("2001:db8::2", true, longestDelay)
		try("2001:db8::1", false, 0)
		try("2001:db8::1", false, longestDelay)
		time.Sleep(2 * memory)
		try("2001:db8::1", false, 0)
		try("2001:db8::1", true, 0)
	})
}

func TestWhoNeedsTLS(t *testing.T) {
	for address, beyond := range map[string]bool{"127.0.0.1": false, "::1": false, "::ffff:127.0.0.1": false, "192.0.2.1": true} {
		if a := netip.MustParseAddr(address); TLSBeyondLoopback.Requires(a) != beyond || !TLSAlways.Requires(a) || TLSNever.Requires(a) {
			t.Error(address)
		}
	}
}
