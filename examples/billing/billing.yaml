# Reads a shop's new and changed orders from its API, finds each customer's account in a database,
# and sends an invoice with its lines to a second API.
name: billing
type: integration
connections:
  shop:
    url: ${SHOP_URL}
    auth: {bearer: "${SHOP_TOKEN}"}
    rate_limit: 10/s
    entities:
      orders: {records: data, paging: {cursor: meta.next, param: after}, since_param: updated_after}
  crm: {url: "${CRM_URL}"}
  books:
    url: ${BOOKS_URL}
    auth: {api_key: {query: key, value: "${BOOKS_KEY}"}}
maps:
  - name: orders
    query: {from: shop.orders, as: order, net_change: updated_at}
    blocks:
      - lookup: {from: crm.customers, as: customer, match: {id: order.customer_id}}
      - create: {into: books.invoices, as: invoice, set: {order: order.id, account: customer.account}}
      - for_each:
          in: order.lines
          as: line
          blocks:
            - execute:
                connection: books
                method: POST
                path: /invoices/{invoice}/lines
                args: {invoice: invoice.id}
                body: {sku: line.sku, amount: line.price * line.quantity}
