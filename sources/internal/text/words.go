package text

import "math/bits"

// Scanners look at eight bytes at a time.
const (
	WordSize = 8

	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Word returns the eight bytes at s[i:], with the first as the lowest.
func Word(s string, i int) uint64 {
	s = s[i : i+WordSize]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Equal marks the first byte of a word that equals c. It may mark others after it.
func Equal(word uint64, c byte) uint64 { return Below(word^(ones*uint64(c)), 1) }

// Below marks the first byte of a word that is less than c, which is ASCII. It may mark others after it.
func Below(word uint64, c byte) uint64 { return (word - ones*uint64(c)) &^ word & highs }

// First is the place of the first marked byte.
func First(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }
