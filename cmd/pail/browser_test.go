//go:build browser

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var screenshots = flag.String("screenshots", "", "a folder to keep the page's screenshots in")

// browse opens a page in headless Chromium, and returns the document as it then is. Nothing on the page may fail to load.
func browse(t *testing.T, name, url string) string {
	t.Helper()
	folder := *screenshots
	if folder == "" {
		folder = t.TempDir()
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--hide-scrollbars", "--window-size=1200,1000", "--dump-dom", "--screenshot=" + filepath.Join(folder, name+".png"), url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var log strings.Builder
	chromium := exec.CommandContext(t.Context(), "chromium", args...)
	chromium.Stderr = &log
	document, err := chromium.Output()
	if err != nil || strings.Contains(log.String(), ":CONSOLE") {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	return string(document)
}

func TestPageInChromium(t *testing.T) {
	d := startDemo(t)
	d.must(t, `SELECT customer_id, sum(total) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 10`)
	d.must(t, `BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT * FROM order_items; FETCH 30000 c`)
	shows(t, browse(t, "overview", d.page), "<progress", "bucketing orders by customer_id would have skipped 1 shuffle")
	shows(t, browse(t, "join", d.linkTo(t, "JOIN order_items")), "shuffle skipped")
	shows(t, browse(t, "merge", d.linkTo(t, "AS with_coupon")), "3 merged into one")
	shows(t, browse(t, "table", d.page+"table?schema=public&name=orders"), "bucketed by order_id")

	d.must(t, hostileSQL)
	document := browse(t, "hostile", d.linkTo(t, "document.title"))
	if shows(t, document, hostileSQL); strings.Contains(document, "<script") || strings.Contains(document, "<img") {
		t.Errorf("got\n%s", document)
	}
}
