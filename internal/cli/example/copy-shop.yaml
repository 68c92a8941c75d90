# A Replication: it copies each file in csv/ into a table of example.db, and makes the tables that are missing.
# For a database, give a URL such as postgres://app@localhost/shop or "${SHOP_URL}".
name: copy-shop
type: replication
connections:
  exports: {url: "file:csv"}
  warehouse: {url: "sqlite:example.db"}
source: exports
target: warehouse
entities:
  - {name: customers, key: [id]}
  - name: orders
    key: [id]
    columns: {amount: {type: "decimal(12,2)"}}
  - name: invoices # only a header: invoice-orders.yaml fills its table
    key: [order_id]
    columns: {order_id: {type: int}, total: {type: "decimal(12,2)"}}
