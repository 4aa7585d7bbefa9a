package statement

// Server is another server, whose tables a foreign-data wrapper reads.
type Server struct {
	Name, Wrapper string
	// Type and Version are only remarks.
	Type, Version string
	Options       []Option
}

// CreateServer is CREATE SERVER.
type CreateServer struct {
	is
	Server
	IfNotExists bool
}

// AlterServer is ALTER SERVER, with VERSION or OPTIONS.
type AlterServer struct {
	is
	Name string
	// Version is nil to leave it as it is.
	Version *string
	Changes []OptionChange
}

// OptionAction is what an ALTER does to an option.
type OptionAction uint8

// The actions.
const (
	AddOption OptionAction = iota
	SetOption
	DropOption
)

// OptionChange is one item of an ALTER's OPTIONS.
type OptionChange struct {
	Option
	Action OptionAction
}

// Mapping names a user mapping.
type Mapping struct {
	Server string
	// User is empty for PUBLIC.
	User string
}

// CreateUserMapping is CREATE USER MAPPING.
type CreateUserMapping struct {
	is
	Mapping
	Options     []Option
	IfNotExists bool
}

// AlterUserMapping is ALTER USER MAPPING.
type AlterUserMapping struct {
	is
	Mapping
	Changes []OptionChange
}

// DropUserMapping is DROP USER MAPPING.
type DropUserMapping struct {
	is
	Mapping
	IfExists bool
}

// ImportForeignSchema is IMPORT FOREIGN SCHEMA.
type ImportForeignSchema struct {
	is
	Server, RemoteSchema, LocalSchema string
	// Tables are the only ones to import if LimitTo is set, and otherwise those to leave out.
	Tables  []string
	LimitTo bool
	Options []Option
}
