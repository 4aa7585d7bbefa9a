package render

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

// excerptReach is the most characters shown on either side of an error's position.
const excerptReach = 60

// Error describes the failure of some SQL, with a caret under its position. The file may be empty.
func Error(err error, file, sql string) string {
	e := sqlerr.From(err)
	text := fmt.Sprintf("ERROR:  %s (SQLSTATE %s)", e.Message, e.Code)
	if file != "" {
		text = file + ": " + text
	}
	if e.Position > 0 {
		text += "\n" + excerpt([]rune(sql), e.Position-1)
	}
	return text + remarks(e)
}

// Notice describes a notice or a warning.
func Notice(severity engine.Severity, e *sqlerr.Error) string {
	return fmt.Sprintf("%s:  %s%s", severity, e.Message, remarks(e))
}

func remarks(e *sqlerr.Error) (text string) {
	if e.Detail != "" {
		text += "\nDETAIL:  " + e.Detail
	}
	if e.Hint != "" {
		text += "\nHINT:  " + e.Hint
	}
	return text
}

func excerpt(sql []rune, at int) string {
	at = min(at, len(sql))
	above := string(sql[:at])
	before := []rune(above[strings.LastIndexByte(above, '\n')+1:])
	rest, _, _ := strings.Cut(string(sql[at:]), "\n")
	after := []rune(strings.TrimSuffix(rest, "\r"))

	left, right := string(before), string(after)
	if strings.Contains(strings.ToLower(left+right), "password") { // the error may go to a log
		return fmt.Sprintf("LINE %d, at character %d", strings.Count(above, "\n")+1, len(before)+1)
	}
	if len(before) > excerptReach {
		left = "..." + string(before[len(before)-excerptReach:])
	}
	if len(after) > excerptReach {
		right = string(after[:excerptReach]) + "..."
	}
	left = fmt.Sprintf("LINE %d: %s", strings.Count(above, "\n")+1, strings.ReplaceAll(left, "\t", " "))
	return fmt.Sprintf("%s%s\n%*s^", left, right, uniseg.StringWidth(left), "")
}
