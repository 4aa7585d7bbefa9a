// Package users keeps the file of logins. Each line is NAME:admin:VERIFIER or NAME:reader:VERIFIER, a comment, or blank.
package users

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	adminRole    = "admin"
	readerRole   = "reader"
	maxNameBytes = 63
)

// User is one login.
type User struct {
	Name     string
	Admin    bool
	Verifier Verifier
}

// File is the path of a file of logins. It is read at each use, so a change needs no restart.
type File string

// Read lists the users. Its errors never quote a line.
func (f File) Read() ([]User, error) {
	content, err := os.ReadFile(string(f))
	if err != nil {
		return nil, err
	}
	return f.parse(string(content))
}

func (f File) parse(content string) (all []User, _ error) {
	seen := map[string]bool{}
	for i, line := range strings.Split(content, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		user, err := parseUser(line)
		if err == nil && seen[user.Name] {
			err = fmt.Errorf("user %q is listed twice", user.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", f, i+1, err)
		}
		all, seen[user.Name] = append(all, user), true
	}
	return all, nil
}

func parseUser(line string) (User, error) {
	fields := strings.SplitN(line, ":", 3)
	if len(fields) < 3 || fields[0] == "" || fields[1] != adminRole && fields[1] != readerRole {
		return User{}, errors.New("want NAME:admin:VERIFIER or NAME:reader:VERIFIER")
	}
	verifier, err := ParseVerifier(fields[2])
	return User{Name: fields[0], Admin: fields[1] == adminRole, Verifier: verifier}, err
}

// CheckName refuses a name that the file or the catalog could not hold.
func CheckName(name string) error {
	switch {
	case name == "" || len(name) > maxNameBytes || !utf8.ValidString(name):
		return fmt.Errorf("a user's name must be 1 to %d bytes of UTF-8", maxNameBytes)
	case strings.Contains(name, ":") || strings.ContainsFunc(name, unicode.IsControl) || name[0] == '#' || name != strings.TrimSpace(name):
		return fmt.Errorf("the name %q has a colon, a control character, a leading # or a space at an end", name)
	case name == "public" || strings.HasPrefix(name, "pg_"):
		return fmt.Errorf("the name %q is reserved", name)
	}
	return nil
}

// Add stores a user, in place of one of the same name. It creates the file if need be, for its owner alone to read.
func (f File) Add(name, password string, admin bool) (replaced bool, err error) {
	if err := CheckName(name); err != nil {
		return false, err
	}
	if password == "" {
		return false, errors.New("the password is empty")
	}
	content, err := os.ReadFile(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if _, err := f.parse(string(content)); err != nil {
		return false, err
	}
	verifier, err := newVerifier(password)
	if err != nil {
		return false, err
	}
	role := readerRole
	if admin {
		role = adminRole
	}
	var lines []string
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+":") })
	if replaced = at >= 0; !replaced {
		at, lines = len(lines), append(lines, "")
	}
	lines[at] = name + ":" + role + ":" + formatVerifier(verifier)
	return replaced, f.replace(strings.Join(lines, "\n") + "\n")
}

// replace never lets a server read half a file. It keeps the file's mode, and follows a link to it.
func (f File) replace(content string) error {
	path, mode := string(f), fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".users-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
