# Copies each CSV file in csv/ into a table of shop.db, beside this file.
name: shop-example
type: replication
connections:
  exports: {url: "file:csv"}
  warehouse: {url: "sqlite:shop.db"}
source: exports
target: warehouse
deletes: mirror # a row that leaves a file leaves its table
entities:
  - {name: customers, key: [id]}
  - {name: products, key: [sku]}
  - name: orders
    key: [id]
    columns:
      amount: {type: "decimal(12,2)"}
