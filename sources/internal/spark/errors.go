package spark

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/spark/connect"
)

const (
	raisedMark = "pail:"
	samePaths  = "Spark must see the files at the same paths as pail, or where --spark-path says."
)

var raised = regexp.MustCompile(`^\[USER_RAISED_EXCEPTION\] ` + raisedMark + `(\w{5}) (.*) SQLSTATE`)

// equivalents are Spark's errors in PostgreSQL's words. The first whose class and clue fit is taken.
var equivalents = []struct {
	class, clue string
	code        sqlerr.Code
	message     string
}{
	{"DIVIDE_BY_ZERO", "", sqlerr.DivisionByZero, "division by zero"},
	{"REMAINDER_BY_ZERO", "", sqlerr.DivisionByZero, "division by zero"},
	{"BINARY_ARITHMETIC_OVERFLOW", "", sqlerr.NumericValueOutOfRange, "smallint out of range"},
	{"ARITHMETIC_OVERFLOW", "short overflow", sqlerr.NumericValueOutOfRange, "smallint out of range"},
	{"ARITHMETIC_OVERFLOW", "integer overflow", sqlerr.NumericValueOutOfRange, "integer out of range"},
	{"ARITHMETIC_OVERFLOW", "sum of decimals", sqlerr.NumericValueOutOfRange, "a sum has more digits than Spark holds"},
	{"ARITHMETIC_OVERFLOW", "", sqlerr.NumericValueOutOfRange, "bigint out of range"},
	{"CAST_OVERFLOW", `to "SMALLINT"`, sqlerr.NumericValueOutOfRange, "smallint out of range"},
	{"CAST_OVERFLOW", `to "INT"`, sqlerr.NumericValueOutOfRange, "integer out of range"},
	{"CAST_OVERFLOW", "", sqlerr.NumericValueOutOfRange, "bigint out of range"},
	{"NUMERIC_VALUE_OUT_OF_RANGE", "", sqlerr.NumericValueOutOfRange, "numeric field overflow"},
	{"DATETIME_OVERFLOW", "", sqlerr.DatetimeFieldOverflow, "timestamp out of range"},
	{"OPERATION_CANCELED", "", sqlerr.QueryCanceled, "the query was canceled on Spark"},
}

// translateError gives an error of Spark's an SQLSTATE, and leaves any other as it is.
func translateError(err error) error {
	failure, ok := errors.AsType[*connect.Error](err)
	if !ok {
		return err
	}
	if parts := raised.FindStringSubmatch(failure.Message); parts != nil {
		return sqlerr.New(sqlerr.Code(parts[1]), "%s", parts[2])
	}
	// Further lines quote the query, or are a stack trace.
	summary, _, _ := strings.Cut(failure.Message, "\n")
	for _, e := range equivalents {
		if strings.HasPrefix(failure.Class, e.class) && strings.Contains(summary, e.clue) {
			return sqlerr.New(e.code, "%s", e.message)
		}
	}
	switch {
	case failure.Class == "PATH_NOT_FOUND", failure.Class == "FAILED_READ_FILE.FILE_NOT_EXIST":
		return sqlerr.New(sqlerr.UndefinedFile, "Spark cannot find a file: %s", summary).WithHint(samePaths)
	case strings.HasPrefix(failure.Class, "FAILED_READ_FILE"):
		return sqlerr.New(sqlerr.DataCorrupted, "Spark cannot read a file: %s", summary)
	}
	const systemError = "58000"
	return sqlerr.New(systemError, "the query failed on Spark: %s", summary).WithHint("Set pail.engine to local to run without Spark.")
}
