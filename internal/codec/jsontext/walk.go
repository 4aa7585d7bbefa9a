package jsontext

import (
	"iter"
	"strings"
)

// Trim drops the space around a document.
func Trim(text string) string { return strings.Trim(text, " \t\n\r") }

// Children yields the parts of a valid, trimmed array or object as they are
// written: each member's quoted key, which is empty in an array, and its value.
func Children(container string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for s := trimSpace(container[1:]); len(s) > 1; {
			var key, value string
			if container[0] == '{' {
				key, s = cutValue(s)
			}
			if value, s = cutValue(s); !yield(key, value) {
				return
			}
		}
	}
}

// cutValue splits off a value, and drops the punctuation after it.
func cutValue(s string) (value, rest string) {
	n := wordLength(s)
	for depth := 0; n == 0 || depth > 0; n++ {
		switch s[n] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '"':
			for n++; s[n] != '"'; n++ {
				if s[n] == '\\' {
					n++
				}
			}
		}
	}
	return s[:n], trimSpace(trimSpace(s[n:])[1:])
}
