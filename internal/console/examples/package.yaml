name: crm
type: package
pool: {max_idle: 5, max_active: 10, max_wait: 10s}

# ${NAME} is read from the Agent's environment, so no password is stored.
connections:
  shop: {url: "${SHOP_URL}"}

services:
  - name: customer
    request: {method: GET, path: "/customers/{id}", fields: {id: int}}
    blocks:
      - lookup: {from: shop.customers, as: customer, match: {id: request.id}}
      - reply: {body: {name: customer.name, tier: customer.tier}}
