package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheLineGivesWayToOutput(t *testing.T) {
	var screen strings.Builder
	l := &Line{terminal: &screen, done: make(chan struct{}), printed: time.Now()}
	out, later := clearing{l, &screen}, time.Now().Add(time.Hour)
	l.draw(l.printed, "too soon")
	l.draw(later, "one")
	fmt.Fprint(out, "a,")
	l.draw(later, "within a row")
	fmt.Fprint(out, "b\n")
	l.draw(later, "two")
	l.Stop()
	l.draw(later, "too late")
	if want := erase + "one" + erase + "a,b\n" + erase + "two" + erase; screen.String() != want {
		t.Errorf("got %q, want %q", &screen, want)
	}
}

func TestOnlyATerminalGetsALine(t *testing.T) {
	if Start(&strings.Builder{}, func() string { return "working" }) != nil {
		t.Error("got a line")
	}
}
