"""The public functions, one module a topic. `mangekyo` re-exports them."""
