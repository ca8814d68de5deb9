"""Every API draws the picture that Vulkan draws, or OpenGL where there is no Vulkan."""

from contextlib import suppress

import numpy as np
import pytest
from msgspec.structs import replace

from mangekyo.errors import Unsupported
from mangekyo.gpu.adapters import list_adapters
from mangekyo.gpu.device import Device
from mangekyo.gpu.frames import Frames
from mangekyo.gpu.pacing import Pacer
from mangekyo.workloads.base import Setup
from mangekyo.workloads.catalogue import built_in
from mangekyo.workloads.points import Points
from mangekyo.workloads.stream import PARTICLE


@pytest.fixture(scope="module")
def reference():
    adapters = []
    for backend in ("vulkan", "opengl"):
        with suppress(Unsupported):
            adapters = adapters or list_adapters(backend)
    if not adapters:
        pytest.skip("needs Vulkan or OpenGL")
    with Device(adapters[0]) as gpu:
        yield gpu


def first_picture(gpu, workload, size):
    gpu.reset((320, 180))
    plan = built_in()[workload].plan(gpu, Setup((size,), None, None, draws=True))
    Pacer(gpu).run(plan.cycle()[0])
    return gpu.picture()[..., :3].astype(int)


@pytest.mark.parametrize(
    ("workload", "size"), [("stream", 30_000), ("nbody", 2311), ("stress", 100), ("render3d", 9000)]
)
def test_the_picture_is_the_same(gpu, drawing_backend, reference, monkeypatch, workload, size):
    if drawing_backend == reference.adapter.backend:
        pytest.skip("it is the reference")
    if not gpu.has("point_size"):
        features = reference.limits.features - {"point_size"}
        monkeypatch.setattr(reference, "limits", replace(reference.limits, features=features))
    ours, theirs = (first_picture(each, workload, size) for each in (gpu, reference))
    drawn = np.count_nonzero((theirs != theirs[0, 0]).any(axis=2))
    different = np.count_nonzero(np.abs(ours - theirs).max(axis=2) > 2)
    assert drawn > 1000
    assert different < 0.02 * drawn


def test_fragments_are_counted_once_where_mesas_batch_is_just_full(gpu, drawing_backend):
    if gpu.adapter.backend not in ("vulkan", "opengl"):
        pytest.skip("Mesa's own APIs")
    gpu.reset()
    counts = range(165_100, 165_420, 10)
    particles = gpu.empty(counts[-1], PARTICLE)
    start = gpu.kernel("stream", "start", {"THREADS": 64})
    gpu.run([start.dispatch(len(particles), particles=particles, count=len(particles), first=0)])
    points, each = Points(gpu, "stream", 2**20, light=110), 4 if gpu.has("point_size") else 1
    for count in counts:
        frame = [[points.render([points.draw(count, 0, drawn=particles)])]]
        with Frames(gpu, [frame], count_samples=True) as frames:
            assert frames.run().samples == each * count
