# An Integration: its Map takes each order through the Blocks. Run copy-shop.yaml first, which makes the tables.
name: invoice-orders
type: integration
connections:
  shop: {url: "sqlite:example.db"}
maps:
  - name: orders
    query: {from: shop.orders, as: order}
    blocks:
      - if: order.status == "void"
        then: [continue]
      - lookup: {from: shop.customers, as: customer, match: {id: order.customer_id}}
      - wait: 1s # leaves you time to stop the run, which still finishes this order
      - upsert:
          into: shop.invoices
          match: {order_id: order.id}
          set:
            customer: upper(customer.company)
            total: round(order.amount * 1.19, 2)
