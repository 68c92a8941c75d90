-- +goose Up

-- An overflow holds the large values of one record. It belongs first to the staged handover staged_serial,
-- and then to the failed record (pass, number) or to the waiting record waiting_id, with which it is deleted.
CREATE TABLE overflows (
  id            TEXT PRIMARY KEY,
  solution      TEXT NOT NULL,
  step          TEXT NOT NULL,
  staged_serial TEXT,
  pass          TEXT,
  number        BIGINT,
  waiting_id    TEXT,
  FOREIGN KEY (solution, step, pass, number) REFERENCES failed_records (solution, step, pass, number) ON DELETE CASCADE,
  FOREIGN KEY (solution, step, waiting_id) REFERENCES waiting_records (solution, step, id) ON DELETE CASCADE
);
CREATE INDEX overflows_by_failed_record ON overflows (solution, step, pass, number);
CREATE INDEX overflows_by_waiting_record ON overflows (solution, step, waiting_id);

CREATE TABLE overflow_chunks (
  overflow    TEXT NOT NULL REFERENCES overflows (id) ON DELETE CASCADE,
  value_index INTEGER NOT NULL,
  part        INTEGER NOT NULL,
  content     BYTEA NOT NULL,
  PRIMARY KEY (overflow, value_index, part)
);
