package sqlerr

// The codes that only built-in functions raise.
const (
	InvalidUseOfEscapeCharacter  Code = "2200C"
	StringDataLengthMismatch     Code = "22026"
	DuplicateJSONObjectKey       Code = "22030"
	InvalidSQLJSONSubscript      Code = "22033"
	NonNumericSQLJSONItem        Code = "22036"
	SingletonSQLJSONItemRequired Code = "22038"
	SQLJSONArrayNotFound         Code = "22039"
	SQLJSONMemberNotFound        Code = "2203A"
	SQLJSONNumberNotFound        Code = "2203B"
	SQLJSONObjectNotFound        Code = "2203C"
	InvalidSQLJSONDatetime       Code = "22031"
)
