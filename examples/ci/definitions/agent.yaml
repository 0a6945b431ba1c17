# The model `main` and the secret SHOP are saved on the server, so each tenant can have its own.
kind: agent
name: support
model: main
prompt: |
  You answer a shop's customers.
  Look an order up before you say anything about it.
  Refund an order only if it is lost.
tools: [look_up_order, refund_order]
