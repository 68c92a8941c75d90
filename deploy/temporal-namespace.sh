#!/bin/sh
# Creates the namespace default, and ends once the server takes calls for it, which is some seconds later.
set -eu

for _ in $(seq 60); do
  temporal workflow count --namespace default && exit
  temporal operator namespace create --namespace default --retention 30d || true # an earlier turn may have
  sleep 1
done
exit 1
