package lake

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/objectstore"
	"github.com/pail/pail/sources/internal/storage/stores"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// LocationOption is the prefix that the server of an object store serves in all statements. Without it, the server
// serves only its own tables, and those of the catalogs that name it.
const LocationOption = "location"

// Wrapper is the foreign-data wrapper of one kind of object store. Its servers are accounts there, and their tables
// are declared as those of the server "files" are.
type Wrapper struct {
	Kind *objectstore.Kind
	// Files is the connector of the server "files".
	Files Connector
}

// Connect implements connector.Connector.
func (w Wrapper) Connect(server connector.Server) (connector.Session, error) {
	return Connector{System: w.Files.System, server: &storeServer{server, w}}, nil
}

// Close implements connector.Connector.
func (Wrapper) Close() {}

// Declare implements connector.Declarer.
func (w Wrapper) Declare(s *connector.Statement, r *catalog.Relation) error {
	return w.Files.Declare(s, r)
}

// Check implements connector.Wrapper.
func (w Wrapper) Check(object connector.Object, options connector.Options) error {
	switch object {
	case connector.ServerObject:
		_, misplaced := w.Prefix(options)
		names := slices.Concat([]string{LocationOption}, w.Kind.ServerOptions)
		return cmp.Or(options.Among(names...), misplaced, w.Kind.Check(login.ValuesOf(options)))
	case connector.LoginObject:
		return cmp.Or(w.checkLogin(options), w.Kind.Check(login.ValuesOf(options)))
	case connector.TableObject:
		parsed, err := fileoptions.Parse(options)
		if err == nil {
			_, err = w.locate(parsed.Location)
		}
		return err
	}
	return options.Among()
}

func (w Wrapper) checkLogin(options connector.Options) error {
	ways := append(slices.Clip(w.Kind.Logins), []string{login.AnonymousOption})
	if err := options.Among(slices.Concat(slices.Concat(ways...), w.Kind.LoginOptions)...); err != nil {
		return err
	}
	values, chosen := login.ValuesOf(options), ""
	if text, given := values[login.AnonymousOption]; given {
		if _, err := strconv.ParseBool(text); err != nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %q must be true or false", login.AnonymousOption)
		}
		if !values.Anonymous() {
			delete(values, login.AnonymousOption)
		} else if len(values) > 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %q cannot be given with others", login.AnonymousOption)
		}
	}
	for _, way := range ways {
		given := slices.IndexFunc(way, func(name string) bool { _, ok := values[name]; return ok })
		lacking := slices.IndexFunc(way, func(name string) bool { return values[name] == "" })
		switch {
		case given < 0:
		case chosen != "":
			return sqlerr.New(sqlerr.InvalidParameterValue, "options %q and %q cannot be given together", chosen, way[given])
		case lacking >= 0: // which would leave the login to the process's own credentials
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %q must have a value", way[lacking])
		default:
			chosen = way[given]
		}
	}
	return nil
}

func (w Wrapper) locate(location string) (string, error) {
	path, err := storage.Locate(location)
	if err == nil && stores.KindOf(path) != w.Kind {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "a location on a server of the wrapper %s must begin with %s://",
			w.Kind.Name, w.Kind.Schemes[0].Name)
	}
	return path, err
}

// Prefix returns that of the paths which a server's options limit it to. It is empty if they do not.
func (w Wrapper) Prefix(options connector.Options) (string, error) {
	location, given := login.ValuesOf(options)[LocationOption]
	if !given {
		return "", nil
	}
	path, err := w.locate(location)
	if err == nil && folder.IsGlob(path) {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "option %q of a server must be a bucket or a folder, and no glob", LocationOption)
	}
	return path + "/", err
}

// storeServer is a Wrapper's server, as one user reaches it.
type storeServer struct {
	connector.Server
	wrapper Wrapper
}

// checkServes fails if a table lies outside the server's prefix, where some other account would read it.
func (s *storeServer) checkServes(r *catalog.Relation) error {
	prefix, err := s.wrapper.Prefix(s.Options)
	if location := connector.Options(r.Options).Value("location"); err == nil && !strings.HasPrefix(location+"/", prefix) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "location %q is not under %q, which server %q serves", location, prefix, s.Name)
	}
	return err
}
