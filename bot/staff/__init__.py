"""Tools with a member of staff as the caller, and the cards that wait for a person's approval.

host = staff_host(desk, business, user)                      # registry.py
result = host.call("cancel_appointment", {"appointment_id": 7})
if isinstance(result, StaffPlan):                            # otherwise an Observation
    card = propose(desk, business, user, result, "mcp")      # cards.py
    approve(desk, business, user, card.id)                   # only ever from a person's click
"""
