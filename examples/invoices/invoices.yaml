# yaml-language-server: $schema=../../docs/sluice.schema.json
name: invoice-orders
type: integration
connections:
  shop: {url: "file:../shop/csv"}
  erp: {url: "sqlite:erp.db"}
maps:
  - name: orders
    query: {from: shop.orders, as: order}
    blocks:
      - if: order.amount < 20
        then: [continue]
      - lookup: {from: shop.customers, as: customer, match: {id: order.customer_id}}
      - upsert:
          into: erp.invoices
          match: {order_id: order.id}
          set:
            customer: upper(customer.company)
            amount: round(order.amount * 1.19, 2)
            priority: 'order.quantity > 5 ? "high" : "normal"'
      - wait: 2s
      - create: {into: erp.audit, set: {order_id: order.id, sent_at: now()}}
