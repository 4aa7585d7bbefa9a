package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// variableAnnotation holds the name of the environment variable that stands in for a flag.
const variableAnnotation = "variable"

// addWithVariables adds flags that may also be given as variables: --data-dir as PAIL_DATA_DIR.
func addWithVariables(to *pflag.FlagSet, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags, to.SortFlags = false, false
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Annotations = map[string][]string{variableAnnotation: {"PAIL_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))}}
		to.AddFlag(f)
	})
}

// applyEnvironment fills in the flags that the command line left out.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		for _, name := range f.Annotations[variableAnnotation] {
			if value := os.Getenv(name); value != "" && !f.Changed && err == nil {
				if cause := setFromVariable(f, value); cause != nil {
					err = fmt.Errorf("invalid value %q for %s: %w", value, name, cause)
				}
			}
		}
	})
	return err
}

// setFromVariable splits the values of a repeatable flag at commas, since URLs hold colons.
func setFromVariable(f *pflag.Flag, value string) error {
	f.Changed = true
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.Replace(strings.Split(value, ","))
	}
	return f.Value.Set(value)
}

// size is a flag's number of bytes, such as 4GiB or 512MB.
type size struct {
	bytes int64
	given bool
}

func (s *size) Set(text string) error {
	const largest = 1 << 60 // leaves room for arithmetic
	n, err := humanize.ParseBytes(text)
	if err != nil || n > largest {
		return errors.New("want a size such as 4GiB or 512MB")
	}
	*s = size{bytes: int64(n), given: true}
	return nil
}

func (s *size) String() string {
	if !s.given {
		return ""
	}
	return humanize.IBytes(uint64(s.bytes))
}

func (*size) Type() string { return "SIZE" }
