// Package authz is PostgreSQL's model of who may do what: roles and their memberships, owners, privileges and
// policies. It is data and rules alone. The catalog keeps and saves a State, a View answers questions of it, and
// an Editor makes the next one.
//
// Roles and objects go by their names, so that what SQL has not defined can have them too: the users of a file of
// logins, and the tables of a lake or of a mounted server.
package authz

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	iradix "github.com/hashicorp/go-immutable-radix/v2"

	"github.com/pail/pail/internal/statement"
)

// Public is the name that stands for every role.
const Public = ""

// Object names something that has an owner and privileges.
type Object struct {
	// Kind is TableObject for a relation of any kind.
	Kind statement.ObjectKind
	// Name has only its Name field, unless it is a relation's. The database has none.
	statement.Name
}

// Database is the one that there is, whatever a client calls it.
var Database = Object{Kind: statement.DatabaseObject}

// Relation returns the object of a qualified name.
func Relation(name statement.Name) Object { return Object{statement.TableObject, name} }

// Schema returns the object of a schema.
func Schema(name string) Object { return Object{statement.SchemaObject, statement.Name{Name: name}} }

// Server returns the object of a server.
func Server(name string) Object { return Object{statement.ServerObject, statement.Name{Name: name}} }

// The names that the catalog fixes.
const (
	publicSchema    = "public"
	temporarySchema = "pg_temp"
	filesServer     = "files"
)

func (o Object) temporary() bool { return o.Schema == temporarySchema }

func (o Object) key() []byte {
	return []byte(string(o.Kind) + "\x00" + o.Schema + "\x00" + o.Name.Name)
}

func objectOf(key []byte) Object {
	parts := strings.SplitN(string(key), "\x00", 3)
	return Object{statement.ObjectKind(parts[0]), statement.Name{Schema: parts[1], Name: parts[2]}}
}

// String is the object as a dependency names it.
func (o Object) String() string {
	name := o.Name.String()
	if o.Schema == publicSchema || o.temporary() {
		name = o.Name.Name
	}
	return strings.TrimSpace(noun(o.Kind) + " " + name)
}

func noun(kind statement.ObjectKind) string {
	if kind == statement.ServerObject {
		return "foreign server"
	}
	return strings.ToLower(string(kind))
}

// Protection is all that guards one object. It never changes once a State has it.
type Protection struct {
	Owner string
	// ACL is nil for the privileges that an object of its kind begins with.
	ACL ACL
	// The rest is for relations.
	Columns            map[string]ACL
	RowSecurity, Force bool
	// Policies are in the order of their names.
	Policies []*statement.Policy
}

// DefaultScope says which new objects some default privileges are for. Schema is empty for all.
type DefaultScope struct {
	Role, Schema string
	Kind         statement.ObjectKind
}

// SettingScope says whose sessions some settings are for. Role is empty for everyone's.
type SettingScope struct {
	Role       string
	InDatabase bool
}

// State is every role, grant and policy that SQL has defined. A nil State is empty. Once it is in use, neither it nor
// any of its maps and lists changes.
type State struct {
	Roles map[string]*Role
	// Memberships are by the name of the member.
	Memberships map[string][]Membership
	Defaults    map[DefaultScope]ACL
	Settings    map[SettingScope][]statement.Option
	// objects is a tree, so that a change costs the same among any number of tables.
	objects *iradix.Tree[*Protection]
}

// Copy returns a state whose fields may be replaced.
func (s *State) Copy() *State {
	if s == nil {
		return &State{}
	}
	return new(*s)
}

var emptyState State

func (s *State) orEmpty() *State { return cmp.Or(s, &emptyState) }

// Recorded returns an object's protection, or nil if none is recorded.
func (s *State) Recorded(o Object) (p *Protection) {
	if s != nil && s.objects != nil {
		p, _ = s.objects.Get(o.key())
	}
	return p
}

// Record gives an object of a new Copy its protection. Nil forgets the object.
func (s *State) Record(o Object, p *Protection) {
	if s.objects == nil {
		s.objects = iradix.New[*Protection]()
	}
	if p == nil {
		s.objects, _, _ = s.objects.Delete(o.key())
	} else {
		s.objects, _, _ = s.objects.Insert(o.key(), p)
	}
}

// Objects yields those that are recorded, in order.
func (s *State) Objects() iter.Seq2[Object, *Protection] {
	return func(yield func(Object, *Protection) bool) {
		if s != nil && s.objects != nil {
			s.objects.Root().Walk(func(key []byte, p *Protection) bool { return !yield(objectOf(key), p) })
		}
	}
}

// DefaultScopes lists the keys of Defaults in order.
func (s *State) DefaultScopes() []DefaultScope {
	return slices.SortedFunc(maps.Keys(s.orEmpty().Defaults), func(a, b DefaultScope) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Kind, b.Kind))
	})
}

// SettingScopes lists the keys of Settings in order.
func (s *State) SettingScopes() []SettingScope {
	return slices.SortedFunc(maps.Keys(s.orEmpty().Settings), func(a, b SettingScope) int {
		if a.Role != b.Role || a == b {
			return cmp.Compare(a.Role, b.Role)
		} else if b.InDatabase {
			return -1
		}
		return 1
	})
}

// put returns a copy of a map with another value for a key, or without the key unless keep is set.
func put[K comparable, V any](m map[K]V, key K, value V, keep bool) map[K]V {
	changed := make(map[K]V, len(m)+1)
	maps.Copy(changed, m)
	if changed[key] = value; !keep {
		delete(changed, key)
	}
	return changed
}

// without returns a copy of a list that lacks some of its elements.
func without[S ~[]E, E any](list S, unwanted func(E) bool) S {
	return slices.DeleteFunc(slices.Clone(list), unwanted)
}
