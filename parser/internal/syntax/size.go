package syntax

import "strings"

// The bytes that one token takes in the scanner's list, at the peak of parsing (when the tree also exists in C and
// serialized), and in the final tree. Each is the most that was measured for lists of values, chains of conditions and scripts.
const scannedBytes, parsingBytes, treeBytes = 200, 500, 200

// shortestToken estimates the tokens of a text that is too short to be worth scanning: one for every so many bytes.
const shortestToken = 3

// parsingCopies is how often a text's bytes are copied as it is parsed.
const parsingCopies = 8

// Bytes is about the memory of the statement's tree.
func (s Statement) Bytes() int64 { return int64(s.tokenCount)*treeBytes + 2*int64(s.end-s.start) }

// PlanBytes is about what binding and planning the statement take, before the columns that its relations bring.
func (s Statement) PlanBytes() int64 { return 2 * s.Bytes() }

// MostTokens bounds a text's tokens without the scanner, whose list of them may not fit in memory.
func MostTokens(sql string) (tokens int) {
	// Once an escape string or a dollar quote may have begun, a quotation mark proves nothing, and every word and sign counts.
	plain, inWord := true, false
	skip := func(from int, end string) int {
		if at := strings.Index(sql[from:], end); at >= 0 {
			return from + at + len(end) - 1
		}
		return len(sql)
	}
	for i := 0; i < len(sql); i++ {
		c, next := sql[i], sql[min(i+1, len(sql)-1)]
		isLetter := c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80
		isDigit := c >= '0' && c <= '9'
		if c > ' ' && (!inWord || !isLetter && !isDigit) {
			tokens++
		}
		switch inWord = isLetter || isDigit; {
		case !plain:
		case c == '$' && (next < '0' || next > '9'), c|0x20 == 'e' && next == '\'':
			plain = false
		case c == '\'' || c == '"':
			i = skip(i+1, string(c))
		case c == '-' && next == '-':
			if end := strings.IndexAny(sql[i:], "\r\n"); end >= 0 {
				i += end
			} else {
				return tokens
			}
		case c == '/' && next == '*':
			end := min(skip(min(i+2, len(sql)), "*/"), len(sql)-1)
			if plain = !strings.Contains(sql[i+1:end+1], "/*"); plain { // comments nest
				i = end
			}
		}
	}
	return tokens
}
