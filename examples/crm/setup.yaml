# Makes the two tables that crm.yaml serves. SHOP_URL is sqlite:shop.db, or a PostgreSQL URL.
name: crm-setup
type: replication
connections:
  files: {url: "file:csv"}
  shop: {url: "${SHOP_URL}"}
source: files
target: shop
entities:
  - {name: customers, key: [id]}
  - name: notes
    columns: {customer_id: {type: int}, noted_at: {type: timestamptz}}
