"""Arithmetic with shared memory, as a simulation uses it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command, Dispatch, Pass
from mangekyo.gpu.device import Device
from mangekyo.workloads._gravity import pulls
from mangekyo.workloads.base import GFLOP_PER_S, Plan, Probe, Setup, Workload
from mangekyo.workloads.checks import close, equal, roundoff, sample
from mangekyo.workloads.points import Points
from mangekyo.workloads.tuning import size_class, tune

POSITION = np.dtype(("f4", 4))
VELOCITY = np.dtype([("velocity", "f4", 3), ("steps", "u4")])
DT, SOFTENING = 2**-10, 2**-8
FLOPS_A_PAIR = 20

_BODIES_A_GROUP = 128


class NBody(Workload):
    """All-pairs gravity, tiled through shared memory."""

    suite = "core"
    unit = GFLOP_PER_S
    size_option = "bodies"
    ladder = (2**16, 2**14, 2**12)
    draws = "optional"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        count = setup.count
        positions = [gpu.empty(count, POSITION, "positions") for _ in range(2)]
        velocities = gpu.empty(count, VELOCITY, "velocities")
        limits = gpu.limits
        slices = min(16, limits.max_group_threads // 32, limits.max_shared_bytes // 2048)
        start = gpu.kernel("nbody", "start")
        points = Points(gpu, "nbody", count, light=36) if setup.draws else None
        state = {"velocities": velocities, "count": count}

        def step(way: dict[str, int], old: Buffer, new: Buffer) -> Dispatch:
            defines = {
                "SLICES": f"{way['threads'] // 32}u",
                "THREADS": f"{way['threads']}u",
                "UNROLLED": f"{way['unrolled']}u",
                "MEET_UNROLLED": f"MEET{way['unrolled']}(j)",
            }
            return gpu.kernel("nbody", "move", defines, needs=["shared_memory"]).dispatch_groups(
                -(-count // _BODIES_A_GROUP),
                positions=old,
                next_positions=new,
                dt=DT,
                softening=SOFTENING,
                **state,
            )

        ways = [{"threads": 32 * slices, "unrolled": unrolled} for unrolled in (16, 8, 4)]
        key = ("nbody", size_class(count))
        tuning, _ = tune(gpu, key, ways, lambda way: [step(way, *positions)])
        gpu.run([start.dispatch(count, next_positions=positions[0], **state)])

        def frame(old: Buffer, new: Buffer) -> list[Command | Pass]:
            drawn = [points.render([points.draw(count, 0, positions=new)])] if points else []
            return [step(tuning, old, new), *drawn]

        def check(probe: Probe) -> None:
            before = positions[probe.frames % 2].read(), velocities.read()
            probe.step()
            after = positions[probe.frames % 2].read(), velocities.read()
            equal("steps counted", after[1]["steps"], probe.frames % 2**32)
            _check_step(*before, *after)
            if points:
                x, y, z, _ = after[0].T
                across, up = 1.05 * x - 0.16 * y - 0.2 * z, 0.25 * x + 0.56 * y + 0.8 * z
                points.check(
                    probe.draw(), np.arange(count), across, up, 1 / (1 + 9 * (x * x + y * y))
                )

        work = FLOPS_A_PAIR * count**2
        return Plan(
            frame(*positions),
            work,
            check,
            odd_frame=frame(*reversed(positions)),
            bound="fp32",
            flops=work,
            traffic=64 * count,
            tuning=tuning,
        )


def _check_step(
    places: NDArray[Any], speeds: NDArray[Any], new_places: NDArray[Any], new_speeds: NDArray[Any]
) -> None:
    velocity, new_velocity = speeds["velocity"], new_speeds["velocity"].astype(np.float64)
    moved = places[:, :3] + new_velocity * DT
    close("position", new_places[:, :3], moved, roundoff() * (np.abs(moved) + DT))
    equal("mass", new_places[:, 3], places[:, 3])

    at = sample(len(places), runs=512, length=1)
    pull = np.asarray(pulls(np.ascontiguousarray(places.T, np.float64), at, SOFTENING))
    # A term takes about 16 roundings, and those of a sum grow as the root of its length.
    error = (16 + 2 * math.sqrt(len(places))) * pull[:, 3:] * DT + np.abs(new_velocity[at])
    close("velocity", new_velocity[at], velocity[at] + pull[:, :3] * DT, roundoff() * error)
