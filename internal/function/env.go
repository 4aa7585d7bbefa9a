package function

import (
	"context"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/memory"
)

// Env is what a function may know of the statement that calls it.
type Env struct {
	// Context ends when the statement is canceled. A slow function watches it.
	Context context.Context
	// Style holds the time zone, and the other settings that shape values as text.
	Style          *codec.Style
	StatementStart time.Time
	Session        Session
	Catalog        Catalog
	Server         Server
	Sequences      Sequences
	Locks          Locks
	// Idle lends the calling worker's core to others during a long wait. The executor sets it.
	Idle func(wait func())
	// Memory, unless nil, is where large values are reserved while they are made.
	Memory *memory.Account
}

// TransactionStart asks the style's clock, which notes that the result depends on the time.
func (e *Env) TransactionStart() time.Time { return e.Style.Now() }

// Session is the connection that runs a statement. Several workers may call it at once.
type Session interface {
	User() string
	Database() string
	ProcessID() int32
	Random() *Random
	Transaction() Transaction
	// SearchPath lists the schemas of search_path that exist.
	SearchPath() []string
	// Setting returns a setting as SHOW prints it.
	Setting(name string) (value string, ok bool)
	// SetSetting is SET, or SET LOCAL. It returns the value as SHOW prints it.
	SetSetting(name, value string, local bool) (string, error)
}

// Transaction is the one that a statement runs in. Several workers may call it at once.
type Transaction interface {
	// ID is 0 until the transaction writes, or is asked to assign one.
	ID(assign bool) int64
	// Horizon is the ID that ages count from. It is the same throughout the transaction.
	Horizon() int64
	// Running lists the IDs of open transactions in order. next is the first that none has had.
	Running() (ids []int64, next int64)
	// Status is "in progress", "committed" or "aborted", or is empty if the ID is too old to tell.
	Status(id int64) (string, error)
}
