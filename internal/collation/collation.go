// Package collation orders text by the rules of a language.
//
// A collation is known by its name. The empty one is the default, which orders by code point, as C does. All are
// deterministic: only equal bytes are equal. So grouping, joins and hashes never depend on a collation.
package collation

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

const icuSuffix = "-x-icu"

// refusedPrefix begins the name of a collation of another server's that makes unequal bytes equal.
const refusedPrefix = "nondeterministic "

// Nondeterministic returns a name for such a collation. Values that have it can be read, and not compared.
func Nondeterministic(name string) string { return refusedPrefix + name }

// IsNondeterministic reports whether Nondeterministic made a name, and returns the name that it was given.
func IsNondeterministic(name string) (string, bool) { return strings.CutPrefix(name, refusedPrefix) }

// Bytewise are the collations, besides the default, that order by code point.
var Bytewise = []string{"C", "POSIX", "ucs_basic"}

// Language returns that of a collation with one of ICU's names, such as de-AT-x-icu.
func Language(name string) (_ language.Tag, ok bool) {
	if name == "unicode" {
		return language.Und, true
	}
	locale, ok := strings.CutSuffix(name, icuSuffix)
	if !ok {
		return language.Und, false
	}
	tag, err := language.Raw.Parse(locale)
	return tag, err == nil && tag.String() == locale && len(tag.Extensions()) == 0
}

// IsLinguistic reports whether a collation orders by a language.
func IsLinguistic(name string) bool {
	_, ok := Language(name)
	return ok
}

// Exists reports whether SQL may name a collation.
func Exists(name string) bool { return slices.Contains(Bytewise, name) || IsLinguistic(name) }

// Linguistic lists the collations of the languages that have rules of their own. Any other ICU name is as good.
var Linguistic = sync.OnceValue(func() []string {
	names := []string{"unicode"}
	for _, tag := range collate.Supported() {
		if name := tag.String() + icuSuffix; IsLinguistic(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
})

// A sort key is text, so that any operator can hold it and EXPLAIN can show it: the language's weights in a base 64
// whose digits are in order, a space, and then the text itself, which breaks ties.
var weights = base64.NewEncoding("-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz").WithPadding(base64.NoPadding)

const endOfWeights = ' '

// Keys makes sort keys: texts whose bytes order as the collation orders the texts that they were made of.
// It serves one goroutine. The zero value is ready.
type Keys struct {
	// collators has nil for a collation that orders by code point.
	collators map[string]*collate.Collator
	buffer    collate.Buffer
}

// Append appends the key of a text. With padded, as for char(n), its trailing spaces do not count.
func (k *Keys) Append(dst []byte, name, text string, padded bool) []byte {
	collator, known := k.collators[name]
	if !known {
		if tag, ok := Language(name); ok {
			collator = collate.New(tag)
		}
		if k.collators == nil {
			k.collators = map[string]*collate.Collator{}
		}
		k.collators[strings.Clone(name)] = collator
	}
	if weighed := text; collator != nil {
		if k.buffer.Reset(); padded {
			weighed = strings.TrimRight(text, " ")
		}
		dst = weights.AppendEncode(dst, collator.KeyFromString(&k.buffer, weighed))
	}
	return append(append(dst, endOfWeights), text...)
}

// TextOf returns the text that a key was made of.
func TextOf(key string) string { return key[strings.IndexByte(key, endOfWeights)+1:] }
