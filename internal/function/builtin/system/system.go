// Package system holds the functions that tell of the server, the connection and types, and those that draw at random.
package system

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(connection(), typeInformation(), random(), sizes(), sequences(), advisoryLocks())
}

func connection() lift.Set {
	fact := func(signature string, get func(function.Session) types.Value) *function.Function {
		return lift.Values(signature+" stable safe", func(c *lift.Call, _ []types.Value) (types.Value, error) { return get(c.Env.Session), nil })
	}
	return slices.Concat(
		lift.Alias(fact("current_user() name", func(s function.Session) types.Value { return lift.String(s.User()) }),
			"getpgusername"),
		lift.Set{
			fact("session_user() name", func(s function.Session) types.Value {
				name, _ := s.Setting("session_authorization")
				return lift.String(name)
			}),
			fact("version() text", func(function.Session) types.Value {
				return lift.String("PostgreSQL " + settings.ServerVersion + " (pail) on " + runtime.GOARCH + "-" + runtime.GOOS + ", compiled by Go, 64-bit")
			}),
			fact("current_database() name", func(s function.Session) types.Value { return lift.String(s.Database()) }),
			fact("current_schema() name", func(s function.Session) types.Value {
				if path := s.SearchPath(); len(path) > 0 {
					return lift.String(path[0])
				}
				return types.Null
			}),
			fact("pg_backend_pid() int4", func(s function.Session) types.Value { return lift.Int(int64(s.ProcessID())) }),
			fact("pg_client_encoding() name", func(s function.Session) types.Value {
				name, _ := s.Setting("client_encoding")
				return lift.String(name)
			}),
			fact("getdatabaseencoding() name", func(function.Session) types.Value { return lift.String("UTF8") }),
			fact("pg_is_in_recovery() bool", func(function.Session) types.Value { return lift.Bool(false) }),
			lift.With1("current_schemas(bool) name[] stable", currentSchemas),
			lift.With2("current_setting(text, bool = false) text stable", currentSetting),
			lift.Values("set_config(text, text, bool) text volatile nullable", setConfig),
			lift.With1("pg_sleep(float8) void volatile", sleep),
			lift.With1("pg_sleep_for(interval) void volatile", func(c *lift.Call, v datetime.Interval) (string, error) {
				days, micros := v.Span()
				return sleep(c, float64(days)*datetime.SecondsPerDay+float64(micros)/datetime.MicrosPerSecond)
			}),
			lift.With1("pg_sleep_until(timestamptz) void volatile", func(c *lift.Call, t int64) (string, error) {
				return sleep(c, (float64(t)-float64(datetime.FromTime(time.Now())))/datetime.MicrosPerSecond)
			}),
		},
	)
}

func currentSchemas(c *lift.Call, implicit bool) (string, error) {
	path := c.Env.Session.SearchPath()
	var names []types.Value
	if implicit && !slices.Contains(path, "pg_catalog") {
		names = append(names, lift.String("pg_catalog"))
	}
	for _, name := range path {
		names = append(names, lift.String(name))
	}
	return array.List(names).Encode(types.Name), nil
}

func currentSetting(c *lift.Call, name string, missingOK bool) (string, error) {
	switch value, ok := c.Env.Session.Setting(name); {
	case ok:
		return value, nil
	case missingOK:
		return "", lift.ErrNull
	}
	return "", sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

func setConfig(c *lift.Call, args []types.Value) (types.Value, error) {
	switch {
	case args[0].Null:
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "SET requires parameter name")
	case args[1].Null:
		return types.Null, sqlerr.Unsupported("set_config with a null value")
	}
	shown, err := c.Env.Session.SetSetting(strings.Clone(args[0].String), strings.Clone(args[1].String), args[2].Bool)
	return lift.String(shown), err
}

func sleep(c *lift.Call, seconds float64) (string, error) {
	const longest = 1e9 // seconds, well within a time.Duration
	if !(seconds > 0) {
		return "", nil
	}
	select {
	case <-c.Env.Context.Done():
		return "", c.Env.Context.Err()
	case <-time.After(time.Duration(min(seconds, longest) * float64(time.Second))):
		return "", nil
	}
}
