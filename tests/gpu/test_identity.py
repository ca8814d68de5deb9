"""The join and the selection, on adapter lists such as real machines give."""

import itertools

import pytest

from mangekyo.errors import Unsupported, UsageError
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import classify, driver_of, join
from mangekyo.gpu.selection import Choice, Inventory, select
from mangekyo.measure import survey


def adapter(backend, name, index=0, **facts):
    return classify(
        Adapter(backend=backend, index=index, name=name, **{"kind": "discrete"} | facts)
    )


RTX, IRIS = "NVIDIA GeForce RTX 4090", "Intel(R) Iris(R) Xe Graphics"
LEFT, RIGHT = "0000:01:00.0", "0000:c1:00.0"
TWINS = [
    adapter("vulkan", RTX, 0, pci=LEFT, uuid="aa"),
    adapter("vulkan", RTX, 1, pci=RIGHT, uuid="bb"),
    adapter("cuda", RTX, 0, pci=RIGHT, uuid="bb"),
    adapter("cuda", RTX, 1, pci=LEFT, uuid="aa"),
    adapter("opengl", RTX + "/PCIe/SSE2", 0, uuid="bb", kind="unknown"),
]
LAPTOP = [
    adapter("vulkan", "llvmpipe (LLVM 15.0.6, 256 bits)", 0),
    adapter("vulkan", IRIS, 1, kind="integrated", luid="01", memory_bytes=2**35),
    adapter("vulkan", RTX, 2, luid="02", memory_bytes=2**34),
    adapter("dx12", RTX, 0, luid="02"),
    adapter("dx12", IRIS, 1, luid="01"),
    adapter("dx12", "Microsoft Basic Render Driver", 2, luid="03"),
]
RADEON = [
    adapter(
        "vulkan", "AMD Radeon RX 6800 (RADV NAVI21)", 0, pci=LEFT, uuid="01", driver_name="radv"
    ),
    adapter(
        "vulkan", "AMD Radeon RX 6800", 1, pci=LEFT, uuid="02", driver_name="AMD open-source driver"
    ),
    adapter("opengl", "zink Vulkan 1.3(AMD Radeon RX 6800 (RADV NAVI21))", kind="unknown"),
]


def reach(adapters):
    return [[(a.backend, a.index) for a in gpu.adapters] for gpu in join(adapters)]


def routes(adapters, **choice):
    found = select(Inventory(gpus=join(adapters), missing={}), Choice(**choice))
    return [(r.gpu.index, r.backend, r.adapter and r.adapter.index) for r in found]


def test_twins_stay_two_in_any_order():
    for order in itertools.permutations(TWINS):
        assert reach(order) == [
            [("vulkan", 0), ("cuda", 1)],
            [("vulkan", 1), ("opengl", 0), ("cuda", 0)],
        ]


def test_twins_with_no_identifier_are_never_guessed_at():
    unnamed = adapter("opengl", RTX, kind="unknown")
    assert reach([*TWINS[:2], unnamed]) == [[("vulkan", 0)], [("vulkan", 1)], [("opengl", 0)]]
    assert reach([TWINS[0], unnamed]) == [[("vulkan", 0), ("opengl", 0)]]
    assert len(join([adapter("vulkan", "llvmpipe", at, uuid="cc") for at in (0, 1)])) == 2


def test_the_discrete_gpu_comes_first_and_software_last():
    assert [gpu.kind for gpu in join(LAPTOP)] == ["discrete", "integrated", "software"]
    assert routes(LAPTOP) == [(0, "vulkan", 2), (0, "dx12", 0)]
    assert routes(LAPTOP, gpus=["iris xe"], backends=["dx12"]) == [(1, "dx12", 1)]
    assert routes(LAPTOP, warp=True) == [(2, "dx12", 2)]
    assert len(routes(LAPTOP, gpus=["ALL"])) == 6


def test_two_drivers_for_one_card():
    [gpu] = join(RADEON)
    assert [each.layer for each in gpu.adapters] == [None, None, "Zink"]
    assert routes(RADEON, backends=["vulkan"]) == [(0, "vulkan", 0), (0, "vulkan", 1)]
    assert routes(RADEON, driver="RADV") == [(0, "vulkan", 0)]
    with pytest.raises(UsageError, match="radv"):
        routes(RADEON, driver="nvk")


@pytest.mark.parametrize("name", ["1", "C1:00.0", "00000000:c1:00.0"])
def test_a_twin_is_chosen_by_index_or_address(name):
    assert routes(TWINS, gpus=[name], backends=["cuda"]) == [(1, "cuda", 0)]


def test_refusals():
    with pytest.raises(UsageError, match=f"several.*{LEFT}.*{RIGHT}"):
        routes(TWINS, gpus=["4090"])
    with pytest.raises(Unsupported, match="work here: vulkan, opengl, cuda"):
        routes(TWINS, backends=["metal"])
    assert routes(TWINS, gpus=["0"], backends=["opengl"]) == [(0, "opengl", None)]


@pytest.mark.parametrize(
    ("facts", "text"),
    [
        (
            {
                "vendor_id": 0x10DE,
                "driver_name": "NVIDIA",
                "driver_number": 580 << 22 | 178 << 14 | 4 << 6,
            },
            "NVIDIA 580.178.04",
        ),
        (
            {
                "vendor_id": 0x8086,
                "luid": "01",
                "driver_name": "Intel",
                "driver_number": 101 << 14 | 5972,
            },
            "Intel 101.5972",
        ),
        (
            {"vendor_id": 0x1002, "driver_name": "radv", "driver_number": 24 << 22 | 2 << 12 | 8},
            "radv 24.2.8",
        ),
    ],
)
def test_versions_are_decoded_by_vendor(facts, text):
    assert driver_of(adapter("vulkan", "card", **facts)) == text


def test_a_driver_that_fails_while_listing_costs_only_its_api(monkeypatch, tmp_path):
    (tmp_path / "faulty_listing.py").write_text(
        "import os, time\n"
        "from mangekyo.gpu.facts import Adapter\n"
        "def listing(context, backend):\n"
        "    if backend == 'vulkan': os.abort()\n"
        "    if backend == 'opengl': time.sleep(999)\n"
        "    return [Adapter(backend=backend, index=0, name='card')]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(survey, "_list", __import__("faulty_listing").listing)
    with survey.Survey(["vulkan", "opengl", "opencl"]) as looking:
        found = looking.inventory(timeout=3)
    assert found.backends() == ["opencl"]
    assert "died" in found.missing["vulkan"]
    assert "no progress" in found.missing["opengl"]
