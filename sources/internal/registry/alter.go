package registry

import (
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// AlterServer runs ALTER SERVER, and validates the result.
func (reg *Registry) AlterServer(e *catalog.Editor, a *statement.AlterServer, trusted bool) error {
	old, err := e.FindServer(a.Name)
	if err != nil {
		return err
	}
	altered := *old
	if a.Version != nil {
		altered.Version = *a.Version
	}
	if altered.Options, err = connector.Options(old.Options).Changed(a.Changes); err != nil {
		return err
	}
	e.ReplaceServer(altered)
	return reg.CheckServer(e.Definitions, a.Name, trusted)
}

// AlterMapping runs ALTER USER MAPPING, and validates the result.
func (reg *Registry) AlterMapping(e *catalog.Editor, a *statement.AlterUserMapping, trusted bool) error {
	old, err := e.FindMapping(a.Mapping)
	if err != nil {
		return err
	}
	altered := *old
	if altered.Options, err = connector.Options(old.Options).Changed(a.Changes); err != nil {
		return err
	}
	e.ReplaceMapping(altered)
	return reg.CheckMapping(e.Definitions, a.Mapping, trusted)
}
