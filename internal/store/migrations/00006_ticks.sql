-- +goose Up

-- Every tick of the schedule up to accounted_until has either started a run or is in skipped_ticks.
CREATE TABLE schedule_cursors (
  solution        TEXT PRIMARY KEY,
  spec            TEXT NOT NULL,
  accounted_until BIGINT NOT NULL
);

-- A row is a series of consecutive ticks that were skipped for one reason.
CREATE TABLE skipped_ticks (
  solution   TEXT NOT NULL,
  first_at   BIGINT NOT NULL,
  last_at    BIGINT NOT NULL,
  tick_count BIGINT NOT NULL,
  reason     TEXT NOT NULL,
  PRIMARY KEY (solution, first_at)
);
