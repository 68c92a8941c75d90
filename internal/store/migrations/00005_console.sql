-- +goose Up

-- A password is a slow hash, and is empty until its user has followed a link.
ALTER TABLE users ADD COLUMN password TEXT NOT NULL DEFAULT '';

CREATE TABLE logins (
  hash       TEXT PRIMARY KEY,
  email      TEXT NOT NULL REFERENCES users (email) ON DELETE CASCADE,
  expires_at BIGINT NOT NULL
);

-- A link with no email creates the first admin.
CREATE TABLE links (
  hash       TEXT PRIMARY KEY,
  email      TEXT REFERENCES users (email) ON DELETE CASCADE,
  expires_at BIGINT NOT NULL
);

CREATE TABLE cloud (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  url      TEXT NOT NULL
);

CREATE INDEX runs_by_solution_and_result ON runs (solution, result, number);
-- These are few: a run's number is its start, unless a clock has gone back.
CREATE INDEX runs_renumbered ON runs (number, started_at) WHERE number > started_at;

ALTER TABLE steps ADD COLUMN started_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN worked_at BIGINT NOT NULL DEFAULT 0;

CREATE TABLE samples (
  run       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  slot      BIGINT NOT NULL,
  taken_at  BIGINT NOT NULL,
  processed BIGINT NOT NULL,
  PRIMARY KEY (run, slot)
);

-- A choice is the failed records that one run is to reprocess, where that is not all of them.
ALTER TABLE runs ADD COLUMN choice TEXT NOT NULL DEFAULT '';
CREATE TABLE choices (
  id      TEXT NOT NULL,
  step    TEXT NOT NULL,
  pass    TEXT NOT NULL,
  number  BIGINT NOT NULL,
  made_at BIGINT NOT NULL,
  PRIMARY KEY (id, step, pass, number)
);
