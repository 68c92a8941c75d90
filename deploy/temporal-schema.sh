#!/bin/sh
# Creates Temporal's tables, or brings them up to this image's version.
set -eu

SQL_PASSWORD=$(cat /passwords/temporal/password)
export SQL_PASSWORD

migrate() {
  temporal-sql-tool --database "$1" setup-schema --version 0.0
  temporal-sql-tool --database "$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
