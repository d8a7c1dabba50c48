# A dialogue: a model, or `waypost chat`, understands the user, and these flows decide what happens.
# Try it: waypost chat expenses --handlers waypost.adapters.starters.expenses
description: Claim a work expense, or check what is left of a budget.

slots:
  amount:
    type: float
    prompt: How much was it, in euros?
    validator: positive
    validation_error_message: The amount must be more than zero.
  category:
    type: string
    prompt: Is that travel, meals or equipment?
    validator: category
    validation_error_message: I know only travel, meals and equipment.
  approver:
    type: string
    prompt: That is over {limit} euros, so it needs approval. Who is your manager?
    description: A claim over the limit of its category goes to your manager first.

actions:
  check_policy: {inputs: [category, amount], outputs: [needs_approval, limit]}
  file_claim: {inputs: [category, amount, approver], outputs: [claim_id]}
  look_up_budget: {inputs: [category], outputs: [left]}

flows:
  claim_expense:
    description: Claim back a work expense
    trigger:
      intents:
        - I want to claim an expense
        - Get a receipt reimbursed
        - Claim {amount} for {category}
    steps:
      - {step: ask_category, type: collect, slot: category}
      - {step: ask_amount, type: collect, slot: amount}
      - {step: policy, type: action, call: check_policy}
      - {step: route, type: branch, slot: needs_approval, cases: {true: ask_approver, false: review}}
      - {step: ask_approver, type: collect, slot: approver}
      - {step: review, type: confirm, message: "File a claim of {amount} euros for {category}?"}
      - {step: file, type: action, call: file_claim}
      - {step: filed, type: say, message: "Filed as {claim_id}."}

  check_budget:
    description: See what is left of a budget
    trigger:
      intents:
        - How much budget is left?
        - Check the {category} budget
    steps:
      - {step: ask_category, type: collect, slot: category, message: "Which budget: travel, meals or equipment?"}
      - {step: look_up, type: action, call: look_up_budget}
      - {step: tell, type: say, message: "The {category} budget has {left} euros left."}
