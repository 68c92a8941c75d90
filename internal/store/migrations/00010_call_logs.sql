-- +goose Up

-- entry is a step.CallLogEntry as JSON: the API calls of the record that a Map has in flight.
CREATE TABLE call_logs (
  solution      TEXT NOT NULL,
  step          TEXT NOT NULL,
  id            TEXT NOT NULL,
  fence_run     BIGINT NOT NULL,
  fence_attempt BIGINT NOT NULL,
  entry         TEXT NOT NULL,
  PRIMARY KEY (solution, step)
);

-- calls is a step.Calls as JSON: the API calls that the message has made since its last Wait.
ALTER TABLE messages ADD COLUMN calls TEXT NOT NULL DEFAULT '{}';
