-- +goose Up

-- A transaction that adds or outdates failed records increments its Solution's last_sequence, and writes it to them.
CREATE TABLE failed_sequences (
  solution      TEXT PRIMARY KEY,
  last_sequence BIGINT NOT NULL
);
ALTER TABLE failed_records ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0;

-- outdated_by is set if an outdated record may never have been processed, and then exempts it from pruning.
-- It is 'pass' after a Map's later pass over a keyless source, and 'type' after a change of the Solution's type.
ALTER TABLE failed_records ADD COLUMN outdated_by TEXT NOT NULL DEFAULT '';
CREATE INDEX failed_records_outdated ON failed_records (solution, step, pass, number) WHERE outdated;
