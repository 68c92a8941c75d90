# Makes erp.db, with the two empty tables that invoices.yaml writes to.
name: invoices-setup
type: replication
connections:
  headers: {url: "file:csv"}
  erp: {url: "sqlite:erp.db"}
source: headers
target: erp
entities:
  - name: invoices
    key: [order_id]
    columns: {order_id: {type: int}, amount: {type: "decimal(12,2)"}}
  - name: audit
    columns: {order_id: {type: int}, sent_at: {type: timestamptz}}
