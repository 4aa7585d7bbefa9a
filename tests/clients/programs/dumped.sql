-- What the round trip of pg_dump restores. PostgreSQL 16 takes all of it too.
CREATE ROLE reader;
CREATE SCHEMA "Odd shop";
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE FUNCTION net(gross numeric, rate numeric DEFAULT 0.25) RETURNS numeric IMMUTABLE RETURN round(gross / (1 + rate), 2);
CREATE SEQUENCE tickets INCREMENT 5 START 100;
CREATE TABLE people (
  id serial PRIMARY KEY,
  name text NOT NULL UNIQUE,
  feeling mood DEFAULT 'glad',
  age positive,
  tags text[],
  doc jsonb,
  until date DEFAULT 'infinity',
  ticket bigint DEFAULT nextval('tickets')
);
CREATE TABLE "Odd shop"."Sales" (
  id bigint GENERATED ALWAYS AS IDENTITY (START 10) PRIMARY KEY,
  buyer int REFERENCES people ON DELETE CASCADE,
  "Gross" numeric(8,2) CHECK ("Gross" >= 0),
  net numeric GENERATED ALWAYS AS (net("Gross")) STORED,
  at timestamptz
);
CREATE INDEX ON "Odd shop"."Sales" (buyer, at DESC);
CREATE UNIQUE INDEX folded ON people (lower(name)) WHERE age > 1;
CREATE FUNCTION sales_of(who int) RETURNS TABLE (gross numeric) LANGUAGE sql STABLE
  BEGIN ATOMIC SELECT "Gross" FROM "Odd shop"."Sales" WHERE buyer = who; END;
CREATE FUNCTION headcount() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.people';
CREATE VIEW glad AS SELECT name, net(id) FROM people WHERE feeling = 'glad'::mood;
INSERT INTO people (name, age, tags, doc) VALUES ('Ann', 30, '{a,"b c"}', '{"k": [1]}'), (E'tab\there\\', NULL, NULL, NULL);
INSERT INTO "Odd shop"."Sales" (buyer, "Gross", at) VALUES (1, 10, '2026-01-02 03:04:05+00'), (2, NULL, '-infinity');
CREATE MATERIALIZED VIEW totals AS SELECT buyer, sum(net) FROM "Odd shop"."Sales" GROUP BY buyer;
CREATE UNIQUE INDEX ON totals (buyer);
COMMENT ON TABLE people IS 'Who''s who';
COMMENT ON COLUMN people.name IS 'In full';
COMMENT ON INDEX folded IS 'In any case';
COMMENT ON CONSTRAINT people_pkey ON people IS 'The key';
COMMENT ON FUNCTION net IS 'Without tax';
GRANT SELECT ON people TO reader;
GRANT USAGE ON SEQUENCE tickets TO reader;
REVOKE EXECUTE ON FUNCTION headcount FROM PUBLIC;
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
CREATE POLICY grown ON people TO reader USING (age >= 18);
CREATE VIEW swapped (name, id) AS SELECT id, name FROM people;
ALTER TYPE mood OWNER TO reader;
