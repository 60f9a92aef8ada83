"""A business's figures over a period. docs/owner.md defines each of them."""
