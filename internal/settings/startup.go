package settings

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pail/pail/internal/sqlerr"
)

// NewStore returns the settings of a connection that gave these start-up parameters.
func NewStore(session Session, parameters map[string]string) (*Store, error) {
	values := defaults(&session)
	if err := values.assume(); err != nil {
		return nil, err
	}
	s := &Store{state: Savepoint{values, values}, custom: map[string]bool{}}
	s.applyDefaults(&session)
	if err := s.applyOptions(parameters["options"]); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if err := s.applyParameter(name, parameters[name]); err != nil {
			return nil, err
		}
	}
	s.EndTransaction(true)
	s.initial = s.committed
	return s, nil
}

func (s *Store) applyParameter(name, value string) (err error) {
	switch name {
	case "user", "database", "options":
	case "replication":
		if on, ok := parseBool(value); on || !ok {
			err = sqlerr.Unsupported("replication")
		}
	default:
		_, err = s.Set(name, value, false)
	}
	return err
}

// applyOptions reads switches of the forms -c name=value and --name=value.
func (s *Store) applyOptions(options string) error {
	for words := splitOptions(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		if !strings.HasPrefix(word, "-c") && !strings.HasPrefix(word, "--") {
			return sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Options have the form -c name=value.")
		}
		name, value, ok := strings.Cut(word[2:], "=")
		if !ok {
			return sqlerr.New(sqlerr.SyntaxError, "-c %s requires a value", name)
		}
		if _, err := s.Set(strings.ReplaceAll(name, "-", "_"), value, false); err != nil {
			return err
		}
	}
	return nil
}

// splitOptions cuts at blanks. A backslash takes the next character literally.
func splitOptions(options string) []string {
	var words []string
	var word []rune
	escaped := false
	for _, r := range options {
		switch {
		case escaped:
			word, escaped = append(word, r), false
		case r == '\\':
			escaped = true
		case !unicode.IsSpace(r):
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}
