"""The tools that staff call, and the approvals that their changes wait for.

host = staff_host(app, business, user)                       # registry.py
result = host.call("cancel_appointment", {"appointment_id": 7})
if isinstance(result, StaffPlan):                            # otherwise an Observation
    approval = propose(app, business, user, result, "mcp")   # approvals.py
    approve(app, business, user, approval.id)                # only ever from a person's click
"""
