-- +goose Up

-- encryption_key protects the parts of checkpoints that quote source rows. The store generates it when it is empty.
ALTER TABLE identity ADD COLUMN encryption_key TEXT NOT NULL DEFAULT '';

-- A staged handover is invisible until a committed checkpoint refers to its serial. content is a step.Handover as JSON.
CREATE TABLE staged_handovers (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  serial   TEXT NOT NULL,
  part     INTEGER NOT NULL,
  pass     TEXT NOT NULL,
  run      TEXT NOT NULL,
  content  TEXT NOT NULL,
  PRIMARY KEY (solution, step, serial, part)
);

-- staged is the result of a leg that ends in a Wait, as JSON. It counts once the message's checkpoint refers to it.
ALTER TABLE messages ADD COLUMN staged TEXT NOT NULL DEFAULT '';
