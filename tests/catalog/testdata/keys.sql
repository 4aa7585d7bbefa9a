CREATE TABLE accounts (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text NOT NULL UNIQUE, host text GENERATED ALWAYS AS (split_part(email, '@', 2)) STORED);
CREATE TABLE visits (n serial, account bigint REFERENCES accounts ON DELETE CASCADE, pages int CHECK (pages > 0));
CREATE INDEX visits_by_account ON visits (account);
CREATE SEQUENCE tickets START 100 INCREMENT 10;
CREATE FUNCTION doubled(n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN n * 2;
INSERT INTO accounts (email) VALUES ('a@example.com'), ('b@example.org');
INSERT INTO visits (account, pages) VALUES (1, nextval('tickets')), (2, 5);
CREATE MATERIALIZED VIEW totals (who, pages) WITH (refresh_every = '1 hour') AS SELECT account, sum(pages) FROM visits GROUP BY 1;
