#!/bin/sh
# Starts PostgreSQL. The first start makes up the passwords, each in a volume that only its role's containers mount.
set -eu

random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

for role in sluice temporal; do
  [ -s "/passwords/$role/password" ] || random >"/passwords/$role/password"
done
echo "*:*:sluice:sluice:$(cat /passwords/sluice/password)" >/passwords/sluice/pgpass

# The superuser's is kept nowhere. `docker compose exec postgres psql -U postgres` needs none.
POSTGRES_PASSWORD=$(random) exec docker-entrypoint.sh postgres -c max_connections=300
