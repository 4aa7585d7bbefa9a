// Package layouts holds pail's optimizations to one rule: with any of them off, the answer is the same.
package layouts
