package settings

import "strings"

// State is a setting as pg_settings shows it. Its values are in the kind's Unit.
type State struct {
	*Definition
	Value, Boot, Reset string
	Category           string
	// Source is default, client or session.
	Source   string
	ReadOnly bool
}

// States lists all settings in the order of their names.
func (s *Store) States() []State {
	current := s.Current()
	states := make([]State, len(definitions))
	for i, d := range definitions {
		state := State{
			Definition: d, Value: d.bare(current.Show(d.Name)), Boot: d.bare(d.Default), Reset: d.bare(s.initial.Show(d.Name)),
			Category: "Client Connection Defaults", Source: "default", ReadOnly: d.Kind.apply == nil,
		}
		if state.Value != state.Reset {
			state.Source = "session"
		} else if state.Value != state.Boot {
			state.Source = "client"
		}
		if state.ReadOnly {
			state.Category = "Preset Options"
		} else if strings.HasPrefix(d.Name, "pail.") {
			state.Category = "Customized Options"
		}
		if state.Kind.Type == "" {
			state.Definition = new(*d)
			state.Kind.Type = d.typeOfText()
		}
		states[i] = state
	}
	return states
}

// typeOfText is the type of a setting whose kind has none. A read-only one is what its value looks like.
func (d *Definition) typeOfText() string {
	switch {
	case d.Kind.apply != nil:
	case d.Default == "on" || d.Default == "off":
		return "bool"
	case strings.Trim(d.Default, "0123456789") == "":
		return "integer"
	}
	return "string"
}

func (d *Definition) bare(shown string) string {
	if d.Kind.withoutUnit == nil {
		return shown
	}
	return d.Kind.withoutUnit(shown)
}
