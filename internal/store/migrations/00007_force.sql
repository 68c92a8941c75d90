-- +goose Up

-- These are empty for a run that was forced before this migration.
ALTER TABLE runs ADD COLUMN forced_by TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN forced_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN forcer_named BOOLEAN NOT NULL DEFAULT FALSE;

-- Removing a package revokes its tokens. This revokes those of the packages that are already removed.
DELETE FROM tokens WHERE package IN (SELECT name FROM solutions WHERE removed AND package);
