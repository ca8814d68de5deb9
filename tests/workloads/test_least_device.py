"""Every workload on the least device that Vulkan 1.1 allows, which real drivers come close to."""

import pytest
from msgspec.structs import replace

from mangekyo.gpu.kernel import Kernel
from mangekyo.workloads.catalogue import built_in
from running import outcome_of

LEAST = {
    "max_allocation": 2**30,
    "max_binding": 2**27,
    "binding_alignment": 256,
    "max_buffers": 4,
    "max_groups_x": 65535,
    "max_groups_y": 65535,
    "max_groups_z": 65535,
    "max_group_threads": 128,
    "max_shared_bytes": 16384,
    "max_image_size": 4096,
    "subpixel_bits": 4,
}
OPTIONAL = {"fp16", "fp64", "subgroups", "point_size", "sample_counts", "timestamps"}
CASES = [
    (name, variant)
    for name, workload in built_in().items()
    for variant in workload.default_variants or workload.variants or [None]
]


@pytest.mark.parametrize(("workload", "variant"), CASES)
def test_verifies_or_lacks_a_feature(one_gpu, monkeypatch, workload, variant):
    limits = replace(one_gpu.limits, features=one_gpu.limits.features - OPTIONAL, **LEAST)
    monkeypatch.setattr(one_gpu, "limits", limits)
    monkeypatch.setattr(one_gpu, "kernels", {})
    bind = Kernel._binding

    def aligned(kernel, slot, value):
        assert getattr(value, "offset", 0) % limits.binding_alignment == 0
        return bind(kernel, slot, value)

    monkeypatch.setattr(Kernel, "_binding", aligned)
    fields = outcome_of(one_gpu, workload, variant=variant).fields
    assert fields["status"] == "ok", fields["reason"]
