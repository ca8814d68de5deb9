"""The names and defaults of `check` and `burn`."""

TESTS = ("answers", "memory", "bandwidth", "flops", "link", "throttling", "ecc", "twins")
LOADS = {
    "auto": ("matrix", "compute"),
    "compute": ("compute",),
    "matrix": ("matrix",),
    "memory": ("memory",),
    "plasma": ("plasma",),
}
"""For each name, what to try in turn."""
DEFAULT_CELSIUS = 90.0
DEFAULT_BURN_SECONDS = 60.0
