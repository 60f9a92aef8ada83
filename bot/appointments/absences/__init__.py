"""A person's absence: block their time, and offer each of their customers something else.

`plan` works it out and changes nothing, `offers` does what was approved, and `outcomes` ends it.
"""
