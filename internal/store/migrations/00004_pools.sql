-- +goose Up

-- A row for each name that has ever been a package's. told is the revision that its semaphore has, or 0 for none.
CREATE TABLE pools (
  name   TEXT PRIMARY KEY,
  told   BIGINT NOT NULL DEFAULT 0,
  clears BIGINT NOT NULL DEFAULT 0
);

-- The revisions whose runs take a place in a pool.
CREATE TABLE pool_uses (
  solution TEXT NOT NULL,
  revision BIGINT NOT NULL,
  agent    TEXT NOT NULL,
  pool     TEXT NOT NULL,
  PRIMARY KEY (solution, revision)
);

CREATE TABLE pool_figures (
  pool     TEXT NOT NULL,
  process  TEXT NOT NULL REFERENCES processes (id) ON DELETE CASCADE,
  figures  TEXT NOT NULL,
  borrowed BIGINT NOT NULL,
  PRIMARY KEY (pool, process)
);
