-- totals
SELECT count(*), count(user_id), sum(amount), min(happened), max(happened) FROM events;

-- events-by-day
SELECT date_trunc('day', happened) AS day, kind, count(*) FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- daily-users
SELECT happened::date AS day, count(DISTINCT user_id) FROM events GROUP BY 1 ORDER BY 1;

-- uniques
SELECT count(DISTINCT user_id), count(DISTINCT session), count(*) FROM events;

-- country-summary
SELECT country, count(*), count(DISTINCT user_id), sum(amount), avg(latency_ms) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- top-urls
SELECT url, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- url-search
SELECT count(*), sum(amount) FROM events WHERE url LIKE '%offers%spring-spring%';

-- sections
SELECT split_part(url, '/', 4) AS section, upper(device), count(*), avg(length(url)) FROM events GROUP BY 1, 2;

-- latency-percentiles
SELECT device, percentile_cont(0.5) WITHIN GROUP (ORDER BY latency_ms), percentile_cont(0.99) WITHIN GROUP (ORDER BY latency_ms)
FROM events GROUP BY 1;

-- error-rate
SELECT extract(hour FROM happened) AS hour, count(*) FILTER (WHERE status >= 500), avg(CASE WHEN status >= 400 THEN 1.0 ELSE 0.0 END)
FROM events WHERE happened >= '2025-03-01' GROUP BY 1 ORDER BY 1;

-- latency-histogram
SELECT floor(latency_ms / 250) * 250 AS bucket, count(*) FROM events WHERE kind <> 'view' GROUP BY 1 ORDER BY 1;

-- latest-events
SELECT event_id, happened, user_id, kind, url FROM events ORDER BY happened DESC, event_id LIMIT 50;

-- one-session
SELECT happened, kind, url, amount FROM events WHERE session = md5('4242') ORDER BY happened;

-- top-spenders
SELECT u.email, u.plan, sum(e.amount) AS spent FROM events e JOIN users u USING (user_id)
WHERE e.amount IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 20;

-- revenue-by-category
SELECT p.category, u.plan, sum(e.amount), count(*) FROM events e JOIN products p USING (product_id) LEFT JOIN users u USING (user_id)
WHERE e.kind = 'purchase' GROUP BY 1, 2;

-- funnel
SELECT count(*), sum(viewed), sum(viewed * carted), sum(viewed * carted * bought)
FROM (SELECT max((kind = 'view')::int) AS viewed, max((kind = 'cart')::int) AS carted, max((kind = 'purchase')::int) AS bought
      FROM events GROUP BY session) s;

-- cohorts
SELECT date_trunc('quarter', u.joined::timestamp) AS cohort, date_trunc('week', e.happened) AS week, count(DISTINCT e.user_id)
FROM events e JOIN users u USING (user_id) GROUP BY 1, 2;

-- idle-users
SELECT plan, count(*) FROM users u
WHERE NOT EXISTS (SELECT 1 FROM events e WHERE e.user_id = u.user_id AND e.happened >= '2025-03-15') GROUP BY 1;

-- first-touch
SELECT kind, count(*)
FROM (SELECT kind, row_number() OVER (PARTITION BY user_id ORDER BY happened, event_id) AS n FROM events WHERE user_id IS NOT NULL) t
WHERE n = 1 GROUP BY 1;

-- running-revenue
SELECT day, device, sum(revenue) OVER (PARTITION BY device ORDER BY day), revenue - lag(revenue, 7) OVER (PARTITION BY device ORDER BY day)
FROM (SELECT happened::date AS day, device, sum(amount) AS revenue FROM events GROUP BY 1, 2) d;

-- tiles
SELECT (SELECT count(*) FROM events WHERE kind = 'purchase'), (SELECT sum(amount) FROM events WHERE kind = 'refund'),
       (SELECT avg(latency_ms) FROM events WHERE device = 'phone'), (SELECT count(*) FROM events WHERE status = 500);

-- rollup
SELECT country, device, kind, count(*), sum(amount) FROM events GROUP BY ROLLUP (country, device, kind);
