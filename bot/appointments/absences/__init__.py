"""A person's absence: block their time, and offer each of their customers something else.

`planning` works it out and changes nothing, `offering` does what was approved, and `settling` ends it.
"""
