name: shop-replica
type: replication
owner: ops@example.com
# schedule: {every: 15m}

# ${NAME} is read from the Agent's environment, so no password is stored.
# Other forms: "sqlite:lake.db", and "file:inbox" for a folder of CSV files.
connections:
  shop: {url: "${SHOP_URL}"}
  lake: {url: "sqlite:lake.db"}
source: shop
target: lake

# Leave this out to copy every table.
entities:
  - customers
  - name: orders
    where: "status <> 'draft'"
