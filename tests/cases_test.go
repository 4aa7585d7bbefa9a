// Package tests checks pail from outside. README.md describes each kind of test.
package tests

import (
	"cmp"
	"os"
	"testing"

	"github.com/pail/pail/tests/internal/cases"
)

// PAIL_CASES names another folder of .cases files to run.
func TestCases(t *testing.T) {
	cases.Run(t, cmp.Or(os.Getenv("PAIL_CASES"), "cases"))
}
