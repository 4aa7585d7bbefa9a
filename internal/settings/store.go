package settings

import (
	"strings"
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// The modes of a transaction. Each begins as the setting of the same name with defaultPrefix.
const (
	isolationMode  = "transaction_isolation"
	readOnlyMode   = "transaction_read_only"
	deferrableMode = "transaction_deferrable"
	defaultPrefix  = "default_"
)

// Modes names the settings that are the modes of a transaction.
func Modes() [3]string { return [...]string{isolationMode, readOnlyMode, deferrableMode} }

func isMode(name string) bool {
	return name == isolationMode || name == readOnlyMode || name == deferrableMode
}

// Store is one connection's settings, which follow its transactions. It is safe for concurrent use.
type Store struct {
	mutex sync.Mutex
	// initial is what RESET returns to.
	initial *Values
	state   Savepoint
	// committed is the state in which the transaction began.
	committed *Values
	// custom settings stay known, though empty, once they are reset or rolled back.
	custom     map[string]bool
	modesFixed bool
}

// Savepoint is a Store's state at one time.
type Savepoint struct {
	// lasting is current without what SET LOCAL did.
	current, lasting *Values
}

// Current returns the settings in force.
func (s *Store) Current() *Values {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.state.current
}

// Show is SHOW.
func (s *Store) Show(name string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if name = strings.ToLower(name); byName[name] == nil && !s.custom[name] {
		return "", unrecognized(name)
	}
	return s.state.current.Show(name), nil
}

// Set is SET, or SET LOCAL. It returns the value as SHOW prints it.
func (s *Store) Set(name, value string, local bool) (string, error) {
	d, err := find(name)
	if err != nil {
		return "", err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.set(d, value, local)
}

func (s *Store) set(d *Definition, value string, local bool) (_ string, err error) {
	next := s.state
	if next.current, err = next.current.with(d, value); err != nil {
		return "", err
	}
	shown := next.current.Show(d.Name)
	switch {
	case isMode(d.Name):
		err = s.checkMode(d.Name, shown)
	case local:
	case s.state.lasting == s.state.current:
		next.lasting = next.current
	default:
		next.lasting, err = next.lasting.with(d, shown)
	}
	if err != nil {
		return "", err
	}
	if byName[strings.ToLower(d.Name)] == nil {
		s.custom[d.Name] = true
	}
	s.state = next
	return shown, nil
}

func (s *Store) checkMode(mode, value string) error {
	switch changes := value != s.state.current.Show(mode); {
	case !s.modesFixed:
	case mode == isolationMode && changes:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	case mode == readOnlyMode && changes && value == "off":
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
	case mode == deferrableMode:
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION [NOT] DEFERRABLE must be called before any query")
	}
	return nil
}

// Reset gives a setting the value that it had at start-up.
func (s *Store) Reset(name string, local bool) error {
	if name = strings.ToLower(name); isMode(name) {
		return sqlerr.New(sqlerr.FeatureNotSupported, `parameter "%s" cannot be reset`, name)
	}
	_, err := s.Set(name, s.initial.Show(name), local)
	return err
}

// ResetAll resets all settings but the transaction's modes, and whom the session acts as.
func (s *Store) ResetAll() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current, lasting := s.state.current, s.state.lasting
	s.state = Savepoint{current: s.initial.withIdentity(current).withModes(current, ""), lasting: s.initial.withIdentity(lasting)}
}

// withModes returns v with the modes that from has under a prefix.
func (v *Values) withModes(from *Values, prefix string) *Values {
	for _, mode := range Modes() {
		if wanted := from.Show(prefix + mode); v.Show(mode) != wanted {
			v, _ = v.with(byName[mode], wanted) // the same kind has accepted the value before
		}
	}
	return v
}

// FixModes notes that the transaction has begun to read, after which its modes may only tighten.
func (s *Store) FixModes() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.modesFixed = true
}

// Savepoint returns the present state.
func (s *Store) Savepoint() Savepoint {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.state
}

// RollbackTo undoes all that followed a savepoint.
func (s *Store) RollbackTo(savepoint Savepoint) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.state = savepoint
}

// Release keeps what followed a savepoint, but for a change of the transaction's modes, such as to READ ONLY.
func (s *Store) Release(savepoint Savepoint) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.state.current = s.state.current.withModes(savepoint.current, "")
}

// EndTransaction keeps what SET did if the transaction committed, and undoes the rest.
func (s *Store) EndTransaction(committed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if lasting := s.state.lasting; committed && lasting != s.committed {
		s.committed = lasting.withModes(lasting, defaultPrefix)
	}
	s.state, s.modesFixed = Savepoint{s.committed, s.committed}, false
}
