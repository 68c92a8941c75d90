-- Times are milliseconds since 1970. The SQL here and in the queries is common to SQLite and PostgreSQL.

-- +goose Up
CREATE TABLE identity (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  id       TEXT NOT NULL
);

CREATE TABLE solutions (
  name           TEXT PRIMARY KEY,
  definition     TEXT NOT NULL,
  queue          TEXT NOT NULL,
  dir            TEXT NOT NULL,
  file           TEXT NOT NULL,
  target_digest  TEXT NOT NULL,
  resume_command TEXT NOT NULL
);

CREATE TABLE runs (
  id                TEXT PRIMARY KEY,
  solution          TEXT NOT NULL,
  number            BIGINT NOT NULL,
  origin            TEXT NOT NULL,
  reprocess         BOOLEAN NOT NULL,
  definition        TEXT NOT NULL,
  result            TEXT NOT NULL,
  details           TEXT NOT NULL DEFAULT '',
  doing             TEXT NOT NULL DEFAULT '',
  fault             TEXT NOT NULL DEFAULT '',
  started_at        BIGINT NOT NULL,
  ended_at          BIGINT NOT NULL DEFAULT 0,
  stop_requested_at BIGINT NOT NULL DEFAULT 0,
  stopped_by        TEXT NOT NULL DEFAULT '',
  stopper_named     BOOLEAN NOT NULL DEFAULT FALSE,
  reason            TEXT NOT NULL DEFAULT '',
  forced            BOOLEAN NOT NULL DEFAULT FALSE,
  stop_answered     BOOLEAN NOT NULL DEFAULT FALSE,
  UNIQUE (solution, number)
);

CREATE TABLE steps (
  run        TEXT NOT NULL REFERENCES runs (id),
  name       TEXT NOT NULL,
  place      INTEGER NOT NULL,
  result     TEXT NOT NULL,
  processed  BIGINT NOT NULL,
  failed     BIGINT NOT NULL,
  rows_read  BIGINT NOT NULL,
  rows_total BIGINT NOT NULL,
  details    TEXT NOT NULL,
  PRIMARY KEY (run, name)
);

CREATE TABLE handovers (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  serial   TEXT NOT NULL,
  PRIMARY KEY (solution, step)
);

CREATE TABLE failed_records (
  solution  TEXT NOT NULL,
  step      TEXT NOT NULL,
  pass      TEXT NOT NULL,
  number    BIGINT NOT NULL,
  run       TEXT NOT NULL,
  failed_at BIGINT NOT NULL,
  block     TEXT NOT NULL,
  reason    TEXT NOT NULL,
  kept      TEXT NOT NULL,
  digest    TEXT NOT NULL,
  identity  BIGINT NOT NULL,
  outdated  BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (solution, step, pass, number)
);
CREATE INDEX failed_records_by_digest ON failed_records (solution, step, digest, pass);
CREATE INDEX failed_records_by_identity ON failed_records (solution, step, identity, pass);

CREATE TABLE waiting_records (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  id       TEXT NOT NULL,
  due      BIGINT NOT NULL,
  map      TEXT NOT NULL,
  kept     TEXT NOT NULL,
  PRIMARY KEY (solution, step, id)
);
CREATE INDEX waiting_records_by_due ON waiting_records (solution, step, due, id);

CREATE TABLE rewinds (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  number   BIGINT NOT NULL,
  back_to  TEXT NOT NULL,
  PRIMARY KEY (solution, step, number)
);

CREATE TABLE outbox (
  id           TEXT PRIMARY KEY,
  recipient    TEXT NOT NULL,
  subject      TEXT NOT NULL,
  body         TEXT NOT NULL,
  queued_at    BIGINT NOT NULL,
  attempts     INTEGER NOT NULL DEFAULT 0,
  leased_until BIGINT NOT NULL DEFAULT 0,
  last_error   TEXT NOT NULL DEFAULT '',
  sent_at      BIGINT NOT NULL DEFAULT 0
);
