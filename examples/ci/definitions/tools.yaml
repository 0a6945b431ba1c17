tools:
  - name: look_up_order
    description: An order's status
    parameters:
      order: { param_type: string, description: The order's number, required: true }
    target: { type: webhook, url: https://shop.example/orders/find, api_key: '{secrets.SHOP}' }
    idempotent: true
  - name: refund_order
    description: Pay an order back
    parameters:
      order: { param_type: string, description: The order's number, required: true }
    target: { type: webhook, url: https://shop.example/orders/refund, api_key: '{secrets.SHOP}' }
