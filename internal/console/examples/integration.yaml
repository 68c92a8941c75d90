name: invoice-orders
type: integration
owner: ops@example.com
# schedule: {cron: "0 6 * * *", timezone: Europe/Berlin}

# ${NAME} is read from the Agent's environment, so no password is stored.
connections:
  shop: {url: "${SHOP_URL}"}
  erp: {url: "${ERP_URL}"}

maps:
  - name: orders
    query: {from: shop.orders, as: order, net_change: updated_at}
    blocks:
      - if: order.status == "void"
        then: [continue]
      - lookup:
          from: shop.customers
          as: customer
          match: {id: order.customer_id}
      - upsert:
          into: erp.invoices
          match: {order_id: order.id}
          set:
            customer: upper(customer.name)
            amount: round(order.amount * 1.19, 2)
