package engine

import (
	"strings"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
)

// Parameter is a setting that clients are told of.
type Parameter struct{ Name, Value string }

// ChangedParameters lists the reported settings that changed since the last call: all of them at first.
func (s *Session) ChangedParameters() []Parameter {
	before, now := s.reported, s.settings.Current()
	if before == now {
		return nil
	}
	s.reported = now
	var changed []Parameter
	for _, d := range settings.Definitions() {
		if d.Reported && (before == nil || before.Show(d.Name) != now.Show(d.Name)) {
			changed = append(changed, Parameter{d.Name, now.Show(d.Name)})
		}
	}
	return changed
}

func (s *Session) set(c *statement.Set) error {
	if c.Local && s.transaction.block == noBlock {
		s.warn(outsideBlock("SET LOCAL"))
	}
	if len(c.Values) == 0 {
		return s.settings.Reset(c.Name, c.Local)
	}
	value, err := settings.Join(c.Name, c.Values)
	if err == nil {
		_, err = s.settings.Set(c.Name, value, c.Local)
	}
	return err
}

func (s *Session) setTransaction(c *statement.SetTransaction) error {
	if s.transaction.block == noBlock && !strings.HasPrefix(c.Modes[0].Name, "default_") {
		s.warn(outsideBlock("SET TRANSACTION"))
	}
	return s.setModes(c.Modes, c.Local)
}

func (s *Session) setModes(modes []statement.Option, local bool) error {
	for _, mode := range modes {
		if _, err := s.settings.Set(mode.Name, mode.Value, local); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) reset(name string) error {
	if name == "" {
		s.settings.ResetAll()
		return nil
	}
	return s.settings.Reset(name, false)
}

func showColumns(c *statement.Show) []Column {
	if c.Name == "" {
		return textColumns("name", "setting", "description")
	}
	return textColumns(settings.ProperName(c.Name))
}

func (s *Session) show(name string, emit cursor.Emit) error {
	if name != "" {
		value, err := s.settings.Show(name)
		if err != nil {
			return err
		}
		return emitText(emit, []string{value})
	}
	var names, values, descriptions []string
	current := s.settings.Current()
	for _, d := range settings.Definitions() {
		names, values, descriptions = append(names, d.Name), append(values, current.Show(d.Name)), append(descriptions, d.Description)
	}
	return emitText(emit, names, values, descriptions)
}

// ClientEncoding is that of the SQL and the results on the wire. The session converts only parameters and COPY's data itself.
func (s *Session) ClientEncoding() charset.Charset { return s.settings.Current().ClientEncoding }
