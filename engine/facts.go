package engine

import "github.com/pail/pail/internal/function"

// sessionFacts is the session as one statement's functions see it. It implements function.Session.
type sessionFacts struct {
	session *Session
	// existing returns those of some schemas that exist.
	existing func([]string) []string
}

func (f sessionFacts) User() string     { return f.session.login.User }
func (f sessionFacts) Database() string { return f.session.login.Database }
func (f sessionFacts) ProcessID() int32 { return f.session.id }

func (f sessionFacts) Random() *function.Random { return &f.session.random }

func (f sessionFacts) SearchPath() []string {
	return f.existing(f.session.settings.Current().SearchPath)
}

func (f sessionFacts) Setting(name string) (string, bool) {
	value, err := f.session.settings.Show(name)
	return value, err == nil
}

func (f sessionFacts) SetSetting(name, value string, local bool) (string, error) {
	return f.session.settings.Set(name, value, local)
}
