//go:build browser

package main

import (
	"fmt"
	"strings"
	"testing"
)

const (
	slowAggregate = `SELECT max(md5(repeat(o.status || i.line::text, 100))) FROM orders o JOIN order_items i USING (order_id)`
	fitsTheWindow = `document.documentElement.scrollWidth <= innerWidth`
)

func TestFindingTheSlowQueryInChromium(t *testing.T) {
	d, b := startDemo(t), startBrowser(t)
	d.must(t, slowAggregate)
	for i := range 150 {
		d.must(t, fmt.Sprint(`SELECT name FROM products WHERE product_id = `, i))
	}
	d.fails(t, `SELECT totl FROM orders`)
	b.open(d.page)
	b.screenshot("list")
	b.tabTo("[type=search]")
	b.call("Input.insertText", object{"text": "orders"}, nil)
	b.leave(func() { b.press("Enter") })
	b.click(`th a[href*="sort=time"]`)
	b.expect(`$("[type=search]").value == "orders"`)
	b.click("#statements .sql a")
	b.expect(`$("#sql").innerText.includes("md5")`, `$(".hot b").innerText == "Aggregate"`, `$$(".hot").length == 1`)
	b.screenshot("aggregate")
	b.do(`$("#sql button").click()`)
	b.expect(`getSelection().toString().startsWith("SELECT max(md5")`)

	b.click(`nav a[href="."]`)
	b.click("[name=group]")
	b.click(`th a[href*="sort=calls"]`)
	b.expect(`$("#shapes .sql a").innerText.endsWith("product_id = ?")`, `$("#shapes [data-unit=calls]").innerText == "150"`)
	b.screenshot("shapes")
	b.resize(500)
	b.expect(fitsTheWindow)
	b.screenshot("shapes-narrow")

	d.must(t, hostileSQL)
	b.open(d.page)
	d.must(t, hostileSQL) // which the script adds
	b.expect(`$$("#statements a").filter(a => a.textContent.includes("<script>")).length == 2`, fitsTheWindow)
	b.screenshot("list-narrow")
	b.click("#statements .sql a")
	b.expect(`$$("script, img").length == 1 && document.title != "ran"`)
}

func TestWatchingAQueryInChromium(t *testing.T) {
	d, b := startDemo(t), startBrowser(t)
	for i := range 80 {
		d.must(t, fmt.Sprint(`SELECT name FROM products LIMIT `, i))
	}
	b.open(d.page)
	b.click(`nav a[href="."]`)
	b.expect(`$("#running").innerText.includes("No query is running")`)
	b.do(`window.link = $$("#statements .sql a")[50]; link.focus(); link.scrollIntoView(); getSelection().selectAllChildren(link)`)
	b.do(`window.top0 = link.getBoundingClientRect().top; $("[type=search]").value = "typed"`)

	d.must(t, `SELECT count(*) AS newcomer FROM orders`)
	d.must(t, `BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT * FROM order_items JOIN products USING (product_id); FETCH 3000 c`)
	b.expect(`$("#statements").innerText.includes("newcomer")`, `!!$("#running progress")`,
		`document.activeElement == link && getSelection().toString() == link.textContent`,
		`scrollY > 0 && Math.abs(link.getBoundingClientRect().top - top0) < 2`, `$("[type=search]").value == "typed"`)

	b.click("#running a")
	b.do(`$(".branch").open = false; window.before = $("#state progress").value`)
	d.must(t, `FETCH 60000 c`)
	b.expect(`$("#state progress").value > before`, `!$(".branch").open`)
	b.screenshot("running")
	d.must(t, `COMMIT`)
	b.expect(`$("#state").innerText.startsWith("Done")`)
}

func TestCopyingAdviceInChromium(t *testing.T) {
	d, b := startDemo(t), startBrowser(t)
	const join = `SELECT name, total FROM orders JOIN customers USING (customer_id) ORDER BY total DESC, name LIMIT 3`
	d.must(t, join)
	d.must(t, strings.Repeat(`SELECT status, avg(total) FROM orders GROUP BY 1;`, 3))
	b.resize(500)
	b.open(d.page)
	b.click(`nav a[href="advice"]`)
	b.expect(fitsTheWindow, `$$(".advice").length == 2`)
	b.screenshot("advice-narrow")
	for i := range 2 {
		b.do(fmt.Sprintf(`$$(".advice button")[%d].click()`, i))
		d.must(t, b.evaluate(`getSelection().toString()`).(string))
	}
	d.must(t, join)
	b.open(d.linkTo(t, "JOIN customers"))
	b.expect(`$("#decisions").innerText.includes("shuffle skipped")`)
	b.click(`nav a[href="advice"]`)
	b.expect(`$("main").innerText.includes("There is no advice")`)
}

func TestLargePlansInChromium(t *testing.T) {
	d, b := startDemo(t), startBrowser(t)
	join := `SELECT count(*) AS joined, max(p12.name) FROM order_items i`
	for n := 2; n <= 12; n++ {
		join += fmt.Sprintf(" JOIN products p%d ON p%[1]d.product_id = i.product_id + %[1]d", n)
	}
	d.must(t, join)
	d.must(t, `SELECT 0 AS united`+strings.Repeat(` UNION ALL SELECT sum(random()) FROM products`, 300))
	b.resize(500)

	b.open(d.linkTo(t, "AS joined"))
	b.expect(fitsTheWindow, `$$(".step").length > 24 && $$(".step").every(step => step.offsetWidth > 380)`)
	b.tabTo(".branch > summary")
	b.screenshot("join-narrow")
	b.press("Enter")
	b.expect(`!document.activeElement.parentElement.open`)

	b.open(d.linkTo(t, "AS united"))
	b.expect(fitsTheWindow, `document.documentElement.scrollHeight < 1500`, `$$(".decisions > li").length == 1`,
		`!document.body.textContent.includes("has not run")`)
	b.screenshot("union-narrow")
	b.tabTo(".crowd > summary")
	b.press("Enter")
	b.tabTo(".crowd .branch > summary")
	b.press("Enter")
	b.expect(`$(".crowd .step").checkVisibility()`)
	b.screenshot("union-unfolded")
	b.do(`location.hash = $$(".step").at(-1).id`)
	b.expect(`$$(".step").at(-1).checkVisibility()`)
}
