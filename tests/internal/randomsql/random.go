// Package randomsql draws typed expressions and queries whose answers two engines can be compared on.
package randomsql

import (
	"math/rand/v2"
	"strings"
)

// dice are the draws of one expression or query, which a seed and a number reproduce.
type dice struct{ *rand.Rand }

func newDice(seed, number uint64) dice { return dice{rand.New(rand.NewPCG(seed, number))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) oneOf(choices ...string) string { return pick(d, choices) }

// maybe returns text, or else nothing.
func (d dice) maybe(percent int, text string) string {
	if d.chance(percent) {
		return text
	}
	return ""
}

// several joins from least to most drawn items with commas.
func (d dice) several(least, most int, draw func() string) string {
	items := make([]string, least+d.IntN(most-least+1))
	for i := range items {
		items[i] = draw()
	}
	return strings.Join(items, ", ")
}

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

// list splits values at each " ; ".
func list(values string) []string { return strings.Split(values, " ; ") }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
