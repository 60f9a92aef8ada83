"""What an assistant may do: the host, and thin tools over `business` and `knowledge`."""
