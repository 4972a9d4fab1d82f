name: refunds
description: Decides a shop's refund requests, and pays those that are due.

# Paths are inside this folder. The model reads all of these with every task.
instructions: instructions.md
knowledge:
  - knowledge/policy.md

# Played in place of a model. Delete this line to use the server's model.
script: stand-in.json

tools: [records.get, records.upsert, cases.move]
connections: [shop]
stages: [requested, refunded, declined]

# For each task. Minor units are those of the operator's model prices.
budget:
  minor_units: 250000
  turns: 12

# Whatever is outside every envelope waits for a person.
envelopes:
  - name: small-refunds
    connection: shop
    action: POST /refunds
    amount: cents
    max_amount: 2000
    per_task: 1
    per_day: 5

tasks:
  refund:
    instructions: Decide this request by the policy, and pay the refund if one is due.
    input:
      type: object
      required: [order, cents, complaint]
      additionalProperties: false
      properties:
        order: {type: string, maxLength: 40}
        cents: {type: integer, minimum: 1}
        complaint: {type: string, maxLength: 4000}
    output:
      type: object
      required: [decision, summary]
      additionalProperties: false
      properties:
        decision: {enum: [refunded, declined]}
        summary: {type: string}
