-- +goose Up

-- package says that the applied revision is a Service package's. Agents ask for those many times a second.
ALTER TABLE solutions ADD COLUMN package BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX solutions_packages ON solutions (name) WHERE package;

CREATE TABLE messages (
  id          TEXT PRIMARY KEY,
  package     TEXT NOT NULL,
  service     TEXT NOT NULL,
  key_hash    TEXT NOT NULL,
  digest      TEXT NOT NULL,
  kept        TEXT NOT NULL,
  state       TEXT NOT NULL,
  round       BIGINT NOT NULL DEFAULT 0,
  leg         BIGINT NOT NULL DEFAULT 0,
  attempt     BIGINT NOT NULL DEFAULT 0,
  dispatch_at BIGINT NOT NULL DEFAULT 0,
  ended_at    BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX messages_by_key ON messages (package, service, key_hash) WHERE key_hash <> '';
CREATE INDEX messages_to_dispatch ON messages (dispatch_at, id) WHERE state = 'open';
CREATE INDEX messages_ended ON messages (ended_at) WHERE state <> 'open';
