package sqlerr

// The codes of keys, sequences, locks and functions that SQL defines.
const (
	SequenceLimitExceeded     Code = "2200H"
	ForeignKeyViolation       Code = "23503"
	UniqueViolation           Code = "23505"
	DeadlockDetected          Code = "40P01"
	DuplicateFunction         Code = "42723"
	InvalidForeignKey         Code = "42830"
	GeneratedAlways           Code = "428C9"
	InvalidFunctionDefinition Code = "42P13"
	LockNotAvailable          Code = "55P03"
)
