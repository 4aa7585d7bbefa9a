package settings

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
)

// The settings that say whom a session acts as.
const (
	authorizationSetting = "session_authorization"
	roleSetting          = "role"
	superuserSetting     = "is_superuser"
)

// Session is whose settings a Store holds.
type Session struct {
	User string
	// Assume fails unless the session may act as session_authorization and role say; the second is empty for none.
	// It may be called from any goroutine, and must not use the Store. If it is nil, the session may act as anyone.
	Assume func(authorization, role string) (superuser bool, _ error)
	// Defaults are what ALTER ROLE and ALTER DATABASE have set, the weakest first. Warn is told of those that do not apply.
	Defaults []Default
	Warn     func(*sqlerr.Error)
}

// Default is a value that a setting begins with.
type Default struct{ Name, Value string }

// identity is the kind of session_authorization and of role.
func identity() Kind {
	return Kind{Takes: "a role", apply: func(v *Values, name, value string) (string, error) {
		if v.Role = ""; name == authorizationSetting {
			v.Authorization = value
		} else if value != "none" {
			v.Role = value
		}
		if value == "" {
			return "", invalid(name, value)
		}
		return value, v.assume()
	}}
}

// assume checks Authorization and Role, and sets what follows from them.
func (v *Values) assume() (err error) {
	if v.superuser = true; v.session.Assume != nil {
		v.superuser, err = v.session.Assume(v.Authorization, v.Role)
	}
	v.setSearchPath(v.writtenPath)
	return err
}

func (v *Values) setSearchPath(written []string) {
	v.writtenPath, v.SearchPath = written, slices.Clone(written)
	for i, schema := range written {
		if schema == "$user" {
			v.SearchPath[i] = cmp.Or(v.Role, v.Authorization)
		}
	}
}

// showIdentity is Show for the settings that follow from one another.
func (v *Values) showIdentity(name string) (_ string, ok bool) {
	switch {
	case name == authorizationSetting:
		return v.Authorization, true
	case name == roleSetting:
		return cmp.Or(v.Role, "none"), true
	case name == superuserSetting && !v.superuser:
		return "off", true
	}
	return "", false
}

// withIdentity returns v, acting as from does.
func (v *Values) withIdentity(from *Values) *Values {
	if v.Authorization == from.Authorization && v.Role == from.Role {
		return v
	}
	changed := *v
	changed.Authorization, changed.Role, changed.superuser = from.Authorization, from.Role, from.superuser
	changed.setSearchPath(v.writtenPath)
	return &changed
}

// ResetIdentity makes the session act as it did at start-up, which RESET ALL does not.
func (s *Store) ResetIdentity() error {
	if err := s.Reset(authorizationSetting, false); err != nil {
		return err
	}
	return s.Reset(roleSetting, false)
}

// limit marks a size setting, in which 0 means no limit. Once it is a role's default, only an administrator may raise
// it.
func (d *Definition) limit() *Definition {
	d.isLimit = true
	return d
}

// IsLimit reports whether a setting is one that a role may lower for itself, and not raise.
func IsLimit(name string) bool { return byName[name] != nil && byName[name].isLimit }

// checkLimit fails if a value is above the default that an administrator has set.
func (v *Values) checkLimit(d *Definition, shown string) error {
	ceiling := v.ceilings[d.Name]
	most, _ := ParseSize(ceiling)
	if wanted, _ := ParseSize(shown); most > 0 && (wanted == 0 || wanted > most) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set parameter "%s"`, d.Name).
			WithDetail("An administrator has limited it to %s.", ceiling)
	}
	return nil
}

// CheckDefault returns the proper name of a setting, if a role or the database may have a value as its default.
func CheckDefault(name string, value *string) (string, error) {
	d, err := find(name)
	switch {
	case err != nil:
		return "", err
	case isMode(d.Name) || d.Name == authorizationSetting:
		return "", sqlerr.Unsupported(`a default for parameter "%s"`, d.Name)
	case value != nil:
		_, err = defaults(&Session{}).with(d, *value)
	}
	return d.Name, err
}

// applyDefaults gives a new store the session's defaults.
func (s *Store) applyDefaults(session *Session) {
	superuser := s.state.current.superuser
	for _, d := range session.Defaults {
		if _, err := s.Set(d.Name, d.Value, false); err != nil && session.Warn != nil {
			session.Warn(sqlerr.From(err))
		}
	}
	// No one else has these values yet.
	v := s.state.current
	for _, d := range definitions {
		if d.isLimit && !superuser {
			v.ceilings[d.Name] = v.Show(d.Name)
		}
	}
}
