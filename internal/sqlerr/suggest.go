package sqlerr

import "strings"

// maxNameBytes bounds the work of comparing. No known name is near a longer one.
const maxNameBytes = 256

// Nearest returns the place of the first of the known names that written is most likely a slip for, or -1.
func Nearest(written string, known []string) int {
	nearest, least := -1, min(len(written)/3, 3)+1
	for i, name := range known {
		if typos := Typos(strings.ToLower(written), strings.ToLower(name)); typos < least {
			nearest, least = i, typos
		}
	}
	return nearest
}

// Suggesting returns e with a hint that gives the nearest known name, if any is near.
func (e *Error) Suggesting(written string, known []string) *Error {
	if i := Nearest(written, known); i >= 0 {
		return e.WithHint(`Perhaps you meant "%s".`, known[i])
	}
	return e
}

// Typos counts the bytes to add, drop or change, and the neighbours to swap, to make one name of another.
func Typos(a, b string) int {
	if len(a) > maxNameBytes || len(b) > maxNameBytes {
		return max(len(a), len(b))
	}
	earlier, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		earlier, previous, row = previous, row, earlier
		row[0] = i + 1
		for j := range len(b) {
			if row[j+1] = min(row[j], previous[j], previous[j+1]) + 1; a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], earlier[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
