"""The lists of GPUs and of workloads, for a terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from mangekyo.api.devices import WorkloadInfo
from mangekyo.gpu.identity import driver_of
from mangekyo.gpu.selection import Inventory
from mangekyo.names import api_title
from mangekyo.quantities import bytes_text
from mangekyo.report.terminal import table, text, words
from mangekyo.results.titles import param_text


def _grid(*rows: Sequence[RenderableType]) -> Padding:
    grid = Table.grid(Column(no_wrap=True), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return Padding(grid, (0, 0, 0, 3), expand=False)


def devices_table(inventory: Inventory) -> Group:
    parts: list[RenderableType] = []
    for gpu in inventory.gpus:
        facts = [
            "software, on the CPU" if gpu.kind == "software" else gpu.kind,
            gpu.kind != "software" and gpu.memory_bytes and bytes_text(gpu.memory_bytes),
            gpu.kind != "software" and gpu.compute_units and f"{gpu.compute_units} units",
            gpu.pci,
        ]
        about = ", ".join(str(fact) for fact in facts if fact and fact != "unknown")
        parts.append(text(f"{gpu.index:<2} {gpu.name}", "bold") + text(f"  {about}", "dim"))
        parts.append(
            _grid(
                *(
                    (
                        text(f"{api_title(each.backend)} {each.api_version}"),
                        text(driver_of(each) + (f", through {each.layer}" if each.layer else "")),
                    )
                    for each in gpu.adapters
                )
            )
        )
    if inventory.missing:
        parts.append(text("Missing", "bold"))
        parts.append(
            _grid(*((text(api_title(api)), text(why)) for api, why in inventory.missing.items()))
        )
    return Group(*parts)


def workloads_table(workloads: Sequence[WorkloadInfo]) -> Group:
    listed = table(
        Column("Workload", no_wrap=True), Column("Suite"), Column("Unit"), words("What it is")
    )
    for each in workloads:
        size = int(each.standard_size) if each.standard_size.isdigit() else each.standard_size
        options = ["--" + param_text(each.size_option, size).replace("=", " ")]
        if each.variants:
            some = each.default_variants != each.variants
            marked = [
                name + "*" * (some and name in each.default_variants) for name in each.variants
            ]
            options.append("--variant " + ", ".join(marked))
        if each.precisions:
            options.append("--precision " + ", ".join(each.precisions))
        about = Group(text(each.summary), *(text(option, "dim") for option in options))
        listed.add_row(text(each.name, "bold"), each.suite or "", each.unit, about)
    return Group(listed, text("Sizes are the standard ones. * Runs by default.", "dim"))
