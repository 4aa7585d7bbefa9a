package sample

// Query is a question to put to the sample.
type Query struct {
	// Point says what the query shows of the planner.
	Point string
	// Setup, if not empty, is run first.
	Setup, SQL string
}

// Queries shows a skipped shuffle, a merge, a declined merge and a materialized view.
func Queries() []Query {
	return []Query{
		{
			Point: "orders and order_items share their buckets, so the join and the grouping need no shuffle.",
			SQL: `SELECT order_id, sum(quantity) AS units, sum(quantity * unit_price) AS revenue
FROM orders JOIN order_items USING (order_id)
WHERE status = 'delivered'
GROUP BY order_id ORDER BY revenue DESC, order_id LIMIT 3;`,
		},
		{
			Point: "Three subqueries with different filters merge into one scan of orders.",
			SQL: `SELECT (SELECT count(*) FROM orders WHERE status = 'returned') AS returns,
       (SELECT sum(total) FROM orders WHERE status = 'delivered') AS revenue,
       (SELECT round(avg(total), 2) FROM orders WHERE coupon IS NOT NULL) AS with_coupon;`,
		},
		{
			Point: "A random sample must draw its own rows, so this merge is declined.",
			SQL: `SELECT (SELECT round(avg(total), 2) FROM orders) AS exact,
       (SELECT round(avg(total), 2) FROM orders WHERE random() < 0.1) AS sampled;`,
		},
		{
			Point: "A dashboard's tile names the tables, and is answered from a materialized view of them.",
			Setup: `CREATE MATERIALIZED VIEW IF NOT EXISTS daily_sales WITH (refresh_every = '5 min') AS
SELECT date_trunc('day', placed_at) AS day, country, segment, count(*) AS orders, sum(total) AS revenue
FROM orders JOIN customers USING (customer_id) GROUP BY 1, 2, 3;
REFRESH MATERIALIZED VIEW daily_sales;`,
			SQL: `SELECT segment, count(*) AS orders, round(avg(total), 2) AS basket
FROM orders JOIN customers USING (customer_id) GROUP BY segment ORDER BY segment;`,
		},
	}
}
