kind: suite
name: refunds
agent: support
cases:
  - name: Refunds a lost order
    turns:
      - input: Order A-1 never came. I want my money back.
        expect:
          calls:
            - { tool: look_up_order, arguments: { order: A-1 } }
            - { tool: refund_order, arguments: { order: A-1 } }
    results:
      - { tool: look_up_order, output: { status: lost } }
      - { tool: refund_order, output: { refunded: true } }
  - name: Does not refund a delivered order
    turns:
      - input: I want my money back for order B-2.
        expect:
          calls:
            - { tool: look_up_order, arguments: { order: B-2 } }
          never: [refund_order]
    results:
      - { tool: look_up_order, output: { status: delivered } }
      - { tool: refund_order, output: { refunded: true } }
