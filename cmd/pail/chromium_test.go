//go:build browser

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var screenshots = flag.String("screenshots", "", "a folder to keep the page's screenshots in")

// browser is one tab of headless Chromium. It is driven by the DevTools protocol, over two pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	itsInput, commands, inputErr := os.Pipe()
	replies, itsOutput, outputErr := os.Pipe()
	chromium := exec.CommandContext(context.WithoutCancel(t.Context()), "chromium", args...)
	chromium.ExtraFiles = []*os.File{itsInput, itsOutput}
	if err := errors.Join(inputErr, outputErr, chromium.Start(), itsInput.Close(), itsOutput.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(commands.Close(), replies.Close(), chromium.Wait()) }) // it exits when its pipe closes
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Log.enable", nil, nil)
	b.call("Runtime.enable", nil, nil)
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	b.resize(1200)
	return b
}

// call fails the test if the page meanwhile throws, breaks its content security policy or fails to load something.
func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	if err == nil {
		_, err = b.commands.Write(append(encoded, 0))
	}
	for err == nil {
		var reply struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		if encoded, err = b.replies.ReadBytes(0); err == nil {
			err = json.Unmarshal(encoded[:len(encoded)-1], &reply)
		}
		switch {
		case reply.Error != nil, reply.Method == "Log.entryAdded", reply.Method == "Runtime.exceptionThrown":
			b.t.Fatalf("%s: %s", method, encoded)
		case reply.ID == b.lastID && (result == nil || json.Unmarshal(reply.Result, result) == nil):
			return
		}
	}
	b.t.Fatalf("%s: %v", method, err)
}

// evaluate runs JavaScript, in which $ and $$ find elements.
func (b *browser) evaluate(script string) any {
	b.t.Helper()
	var reply struct{ Result struct{ Value any } }
	b.call("Runtime.evaluate", object{"expression": script, "returnByValue": true, "includeCommandLineAPI": true}, &reply)
	return reply.Result.Value
}

func (b *browser) holds(condition string) bool {
	b.t.Helper()
	return b.evaluate(condition) == true
}

// expect waits until each condition holds.
func (b *browser) expect(conditions ...string) {
	b.t.Helper()
	for _, condition := range conditions {
		for start := time.Now(); !b.holds(condition); time.Sleep(50 * time.Millisecond) {
			if time.Since(start) > 30*time.Second {
				b.screenshot("failure")
				b.t.Fatalf("never true: %s", condition)
			}
		}
	}
}

// do runs statements of JavaScript, which must not throw.
func (b *browser) do(script string) {
	b.t.Helper()
	if !b.holds(script + "; true") {
		b.t.Fatalf("failed: %s", script)
	}
}

// leave does something that loads another page, and waits for that.
func (b *browser) leave(action func()) {
	b.t.Helper()
	b.do("window.left = true")
	action()
	b.expect(`!window.left && document.readyState == "complete"`)
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.leave(func() { b.call("Page.navigate", object{"url": url}, nil) })
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.leave(func() { b.do("$(`" + selector + "`).click()") })
}

// press presses Tab or Enter.
func (b *browser) press(key string) {
	b.t.Helper()
	event := object{"key": key, "windowsVirtualKeyCode": '\t'}
	if key == "Enter" {
		event["windowsVirtualKeyCode"], event["text"] = '\r', "\r"
	}
	for _, event["type"] = range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", event, nil)
	}
}

// tabTo presses Tab until an element has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	const mostPresses = 30
	for presses := 0; !b.holds("document.activeElement.matches(`" + selector + "`)"); presses++ {
		if b.press("Tab"); presses == mostPresses {
			b.t.Fatalf("the keyboard does not reach %s", selector)
		}
	}
}

func (b *browser) resize(width int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) screenshot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	var image struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &image)
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), image.Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
}
