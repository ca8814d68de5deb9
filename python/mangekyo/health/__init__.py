"""Whether a GPU is healthy: `check` and `burn`."""
