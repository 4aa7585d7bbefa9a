package regex

import "testing"

// The answers themselves are among the SQL cases. This is about speed.
func TestOnlyAmbiguousExpressionsNeedTheDivider(t *testing.T) {
	for source, want := range map[string]bool{
		`^https?://(?:www\.)?([^/]+)/.*$`:    false,
		`(\d{4})-(\d\d)-(\d\d)`:              false,
		`^(\S+) (GET|POST|PUT) "(.*)" (\d+)`: false,
		`([\w.]+)@((?:\w+\.)+\w+)`:           false,
		`<(.*?)>(.*?)</`:                     false,
		`^(.*?)\s+(\d+)$`:                    false,
		`(\d+)(\.\d+)?`:                      false,
		`^(\d+,)*(\d+)$`:                     false,
		`\m(\w+)\M`:                          false,
		`(Mon|Monday)(.*)`:                   true,
		`(\w+)+`:                             true,
		`(?:(a)|b)*`:                         true,
	} {
		r, err := Compile(source, Flags{})
		if err != nil {
			t.Fatal(err)
		}
		r.check()
		if got := r.correctsEnd || r.correctsGroups; got != want {
			t.Errorf("%s needs the divider: %t, want %t", source, got, want)
		}
	}
}
