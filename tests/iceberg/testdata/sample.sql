CREATE TABLE events (id bigint NOT NULL, at timestamptz, kind varchar(8) DEFAULT 'view', amount numeric, tags text[], extra jsonb)
  WITH (partitioned_by = 'bucket(2, id)', sorted_by = 'id', fanout = false);

INSERT INTO events (id, at, amount, tags, extra)
  SELECT g, '2024-02-28 12:00+00'::timestamptz + g * interval '1 day', g * 1.50, ARRAY['t' || g], jsonb_build_object('g', g) FROM generate_series(1, 4) g;

UPDATE events SET kind = 'buy' WHERE id = 2;

ALTER TABLE events RENAME extra TO details;
