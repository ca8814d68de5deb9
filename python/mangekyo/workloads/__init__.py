"""The workloads, one a file, and the names that a user's own file needs."""

from mangekyo.gpu.commands import Barrier, Copy, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.base import GB_PER_S, GFLOP_PER_S, Plan, Probe, Setup, Unit, Workload
from mangekyo.workloads.checks import close, equal, roundoff, sample

__all__ = [
    "GB_PER_S",
    "GFLOP_PER_S",
    "Barrier",
    "Copy",
    "Device",
    "Pass",
    "Plan",
    "Probe",
    "Setup",
    "Unit",
    "Workload",
    "close",
    "equal",
    "random_at",
    "roundoff",
    "sample",
]
