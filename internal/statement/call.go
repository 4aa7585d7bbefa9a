package statement

import (
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Procedure is one that CALL can name. It needs at least one of its parameters.
type Procedure struct {
	Name       string
	Parameters []string
}

func (p *Procedure) String() string { return p.Name + "(" + strings.Join(p.Parameters, ", ") + ")" }

// The procedures.
var (
	MountProcedure    = &Procedure{"pail.mount", []string{"server", "database", "schema"}}
	UnmountProcedure  = &Procedure{"pail.unmount", []string{"schema", "server"}}
	RollBackProcedure = &Procedure{"pail.rollback", []string{"relation", "snapshot_id", "as_of"}}
	Procedures        = []*Procedure{MountProcedure, UnmountProcedure, RollBackProcedure}
)

// VersionType returns the type of an argument that chooses a version of a table. It is false for any other name.
func VersionType(argument string) (_ types.Type, ok bool) {
	switch argument {
	case "snapshot_id", "version":
		return types.Int8, true
	case "as_of":
		return types.Timestamptz, true
	}
	return types.Text, argument == "ref"
}

// Call is CALL.
type Call struct {
	is
	Procedure *Procedure
	// Arguments yields one row, with a value for each of the parameters that are Given.
	Given     []string
	Arguments *plan.Query
}

// Mount is a call of pail.mount. With no Database, it mounts each of the server's. With no Schema, a database keeps its name.
type Mount struct {
	is
	Server, Database, Schema string
}

// Unmount is a call of pail.unmount, for one schema or for all of a server's.
type Unmount struct {
	is
	Schema, Server string
}
