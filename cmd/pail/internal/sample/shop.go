package sample

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

const (
	customerCount = 5_000
	orderCount    = 30_000
	tradingDays   = 730
	day           = 24 * time.Hour
)

type generator struct {
	random *rand.Rand
	opened time.Time
	// prices holds each product's price in cents.
	prices []int
}

func shop() []*relation {
	g := generator{random: rand.New(rand.NewPCG(1, 2)), opened: time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)}
	customers, products := g.customers(), g.products()
	orders, items := g.orders()
	return []*relation{customers, products, orders, items}
}

func (g *generator) customers() *relation {
	r := &relation{name: "customers", key: "customer_id", columns: []table.Column{
		{Name: "customer_id", Type: types.Int8},
		{Name: "name", Type: types.Text},
		{Name: "country", Type: types.Text},
		{Name: "segment", Type: types.Text},
		{Name: "signed_up", Type: types.Date},
	}}
	given := strings.Fields("Ada Amir Bruno Chloé Dev Elena Farah Hana Ivan Jonas Kofi Lucía Mei Noah Olga Priya Ravi Sara Tomás Yuki")
	family := strings.Fields("Adeyemi Berg Chen Costa Dubois García Haddad Ito Jensen Khan Kowalski Müller Novak Okafor Patel Rossi Smith Tan")
	countries := []string{"United States", "Germany", "United Kingdom", "France", "Japan", "Canada", "Brazil", "India", "Sweden"}
	segments := []string{"consumer", "small business", "enterprise"}
	for id := 1; id <= customerCount; id++ {
		name := given[g.random.IntN(len(given))] + " " + family[g.random.IntN(len(family))]
		signedUp := g.opened.Add(-time.Duration(g.random.IntN(1000)) * day)
		r.add(integer(id), text(name), text(g.favour(countries)), text(g.favour(segments)), date(signedUp))
	}
	return r
}

func (g *generator) products() *relation {
	r := &relation{name: "products", columns: []table.Column{
		{Name: "product_id", Type: types.Int4},
		{Name: "name", Type: types.Text},
		{Name: "category", Type: types.Text},
		{Name: "price", Type: types.NumericOf(10, 2)},
	}}
	ranges := []struct {
		category, goods string
		usualPrice      int
	}{
		{"kitchen", "kettle skillet teapot grinder colander", 35},
		{"garden", "pail trowel planter hose lantern", 20},
		{"office", "desk chair lamp shelf organizer", 110},
		{"outdoors", "tent backpack stove hammock flask", 70},
	}
	for _, line := range strings.Fields("Everyday Classic Compact Studio Nordic Heritage Travel Pro") {
		for _, kind := range ranges {
			for good := range strings.FieldsSeq(kind.goods) {
				price := (kind.usualPrice/2+g.random.IntN(kind.usualPrice))*100 + 99
				g.prices = append(g.prices, price)
				r.add(integer(len(g.prices)), text(line+" "+good), text(kind.category), cents(price))
			}
		}
	}
	return r
}

func (g *generator) orders() (orders, items *relation) {
	orders = &relation{name: "orders", key: "order_id", columns: []table.Column{
		{Name: "order_id", Type: types.Int8},
		{Name: "customer_id", Type: types.Int8},
		{Name: "placed_at", Type: types.Timestamptz},
		{Name: "status", Type: types.Text},
		{Name: "coupon", Type: types.Text},
		{Name: "total", Type: types.NumericOf(12, 2)},
	}}
	items = &relation{name: "order_items", key: "order_id", columns: []table.Column{
		{Name: "order_id", Type: types.Int8},
		{Name: "line", Type: types.Int4},
		{Name: "product_id", Type: types.Int4},
		{Name: "quantity", Type: types.Int4},
		{Name: "unit_price", Type: types.NumericOf(10, 2)},
	}}
	const gap = tradingDays * day / orderCount
	for id := 1; id <= orderCount; id++ {
		placedAt := g.opened.Add(time.Duration(id-1)*gap + time.Duration(g.random.Int64N(int64(gap)))).Truncate(time.Second)
		total := g.addItems(items, id)
		orders.add(integer(id), integer(1+g.skewed(customerCount)), instant(placedAt), text(g.status(id)), g.coupon(), cents(total))
	}
	return orders, items
}

// addItems adds the lines of one order, and returns their total.
func (g *generator) addItems(items *relation, order int) (total int) {
	for line := range 1 + g.skewed(6) {
		product, quantity := g.skewed(len(g.prices)), 1+g.skewed(4)
		items.add(integer(order), integer(line+1), integer(product+1), integer(quantity), cents(g.prices[product]))
		total += quantity * g.prices[product]
	}
	return total
}

func (g *generator) status(order int) string {
	switch chance := g.random.IntN(100); {
	case chance < 3:
		return "cancelled"
	case order > orderCount-200:
		return "shipped"
	case chance < 9:
		return "returned"
	default:
		return "delivered"
	}
}

func (g *generator) coupon() types.Value {
	if g.random.IntN(8) > 0 {
		return types.Null
	}
	return text(g.favour([]string{"WELCOME", "SPRING", "FRIEND"}))
}

// skewed returns a number below n, more often a low one.
func (g *generator) skewed(n int) int { return min(g.random.IntN(n), g.random.IntN(n)) }

func (g *generator) favour(choices []string) string { return choices[g.skewed(len(choices))] }

func integer(n int) types.Value       { return types.Value{Int: int64(n)} }
func text(s string) types.Value       { return types.Value{String: s} }
func cents(n int) types.Value         { return types.Value{Numeric: numeric.FromScaled(int64(n), 2)} }
func instant(t time.Time) types.Value { return types.Value{Int: datetime.FromTime(t)} }
func date(t time.Time) types.Value    { return types.Value{Int: t.Unix() / int64(day.Seconds())} }
