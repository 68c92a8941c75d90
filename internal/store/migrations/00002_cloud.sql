-- +goose Up

-- The earlier columns of solutions describe the last foreground run. These describe what has been applied.
ALTER TABLE solutions ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE solutions ADD COLUMN removed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE solutions ADD COLUMN paused BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE solutions ADD COLUMN scheduled TEXT NOT NULL DEFAULT '';

CREATE TABLE revisions (
  solution   TEXT NOT NULL,
  number     BIGINT NOT NULL,
  agent      TEXT NOT NULL,
  applied_at BIGINT NOT NULL,
  applied_by TEXT NOT NULL,
  definition TEXT NOT NULL,
  source     TEXT NOT NULL,
  PRIMARY KEY (solution, number)
);

ALTER TABLE runs ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN started_by TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN unreported BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX runs_by_number ON runs (number, id);
CREATE INDEX runs_by_result ON runs (result, number, id);
CREATE INDEX runs_unreported ON runs (number) WHERE unreported;

ALTER TABLE outbox ADD COLUMN route TEXT NOT NULL DEFAULT '';
CREATE INDEX outbox_unsent ON outbox (queued_at, id) WHERE sent_at = 0;

CREATE TABLE notices (
  event       TEXT NOT NULL,
  subject     TEXT NOT NULL,
  held        BIGINT NOT NULL,
  latest      TEXT NOT NULL,
  sent_at     BIGINT NOT NULL,
  quiet_until BIGINT NOT NULL,
  PRIMARY KEY (event, subject)
);

CREATE TABLE processes (
  id         TEXT PRIMARY KEY,
  agent      TEXT NOT NULL,
  temporal   TEXT NOT NULL,
  namespace  TEXT NOT NULL,
  host       TEXT NOT NULL,
  pid        BIGINT NOT NULL,
  version    TEXT NOT NULL,
  slots      BIGINT NOT NULL,
  started_at BIGINT NOT NULL,
  seen_at    BIGINT NOT NULL,
  ended      BOOLEAN NOT NULL
);

CREATE TABLE users (
  email    TEXT PRIMARY KEY,
  role     TEXT NOT NULL,
  added_at BIGINT NOT NULL
);

CREATE TABLE tokens (
  id         TEXT PRIMARY KEY,
  hash       TEXT NOT NULL UNIQUE,
  email      TEXT NOT NULL REFERENCES users (email) ON DELETE CASCADE,
  package    TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  used_at    BIGINT NOT NULL DEFAULT 0
);
