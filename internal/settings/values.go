package settings

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
)

// Values is all of a connection's settings at one time. It is immutable.
type Values struct {
	Query          Query
	Style          codec.Style
	ClientEncoding charset.Charset
	// SearchPath has the user's name in place of $user.
	SearchPath []string
	// TrustsBodies is check_function_bodies = off.
	TrustsBodies                               bool
	StatementTimeout, LockTimeout              time.Duration
	IdleSessionTimeout, IdleTransactionTimeout time.Duration
	InsertMode                                 string
	ReadOnly                                   bool
	HideNotices, HideWarnings                  bool

	// RefusePolicies is set if row_security is off.
	RefusePolicies bool
	// Authorization is session_authorization. Role is empty for none.
	Authorization, Role string

	session     *Session
	superuser   bool
	writtenPath []string
	// ceilings has the limits that an administrator has set, as SHOW prints them.
	ceilings map[string]string
	// shown holds, by lower-case name, what SHOW prints for each setting that has been set.
	shown map[string]string
}

func defaults(session *Session) *Values {
	return &Values{
		Query: DefaultQuery(), Style: *codec.DefaultStyle(), writtenPath: []string{"$user", "public"}, InsertMode: "append",
		ClientEncoding: charset.UTF8, Authorization: session.User, session: session, shown: map[string]string{}, ceilings: map[string]string{},
	}
}

// Show returns a setting as SHOW prints it: empty for one that is not known.
func (v *Values) Show(name string) string {
	name = strings.ToLower(name)
	if value, ok := v.showIdentity(name); ok {
		return value
	}
	if value, ok := v.shown[name]; ok {
		return value
	}
	if d := byName[name]; d != nil {
		return d.Default
	}
	return ""
}

// with returns a copy in which a setting has another value.
func (v *Values) with(d *Definition, value string) (*Values, error) {
	if d.Kind.apply == nil {
		return nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.Name)
	}
	changed := *v
	shown, err := d.Kind.apply(&changed, d.Name, value)
	if err == nil && d.isLimit {
		err = v.checkLimit(d, shown)
	}
	if err != nil {
		return nil, err
	}
	changed.shown = maps.Clone(v.shown)
	changed.shown[strings.ToLower(d.Name)] = shown
	return &changed, nil
}

var customName = regexp.MustCompile(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)

// find returns the definition of a declared setting, or makes one for a custom setting.
func find(name string) (*Definition, error) {
	name = strings.ToLower(name)
	switch d := byName[name]; {
	case d != nil:
		return d, nil
	case !strings.Contains(name, "."), strings.HasPrefix(name, "pail."):
		return nil, unrecognized(name)
	case !customName.MatchString(name):
		return nil, sqlerr.New(sqlerr.InvalidName, `invalid configuration parameter name "%s"`, name).
			WithDetail("Custom parameter names must be two or more simple identifiers separated by dots.")
	}
	return &Definition{Name: name, Kind: anyText()}, nil
}

func unrecognized(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name).
		WithHint("SHOW ALL lists the settings.").Suggesting(name, slices.Sorted(maps.Keys(byName)))
}

// Join makes one value of the items of SET name = a, b.
func Join(name string, items []string) (string, error) {
	d := byName[strings.ToLower(name)]
	if d == nil || d.Kind.item == nil {
		if len(items) != 1 {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes only one argument", name)
		}
		return items[0], nil
	}
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = d.Kind.item(item)
	}
	return strings.Join(spelled, ", "), nil
}
