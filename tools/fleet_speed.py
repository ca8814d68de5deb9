"""Times `check --fleet` on 5,000 nodes of 8 GPUs, each a noisy copy of a real check's first GPU.

mangekyo check -o node.json && python tools/fleet_speed.py node.json
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

NODES, GPUS, PLANTED = 5000, 8, 50


def write_fleet(folder: Path, check: dict) -> set[tuple[str, str]]:
    """Healthy GPUs scatter by 1%. Gives those whose bandwidth was cut by 10 to 50%."""
    dice, model = random.Random(1), check["gpus"][0]
    places = [f"0000:{gpu:02x}:00.0" for gpu in range(GPUS)]
    hosts = [f"gpu{node:04}" for node in range(NODES)]
    planted = {(host, dice.choice(places)) for host in dice.sample(hosts, PLANTED)}

    def copy(host: str, pci: str) -> dict:
        shares = {name: dice.gauss(1, 0.01) for name in model["figures"]}
        if (host, pci) in planted:
            shares["bandwidth"] = dice.uniform(0.5, 0.9)
        figures = {n: f | {"value": f["value"] * shares[n]} for n, f in model["figures"].items()}
        return model | {"device": model["device"] | {"pci": pci}, "figures": figures}

    for host in hosts:
        node = check | {"host": host, "gpus": [copy(host, pci) for pci in places]}
        (folder / f"{host}.json").write_text(json.dumps(node))
    return planted


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        planted = write_fleet(Path(folder), json.loads(Path(sys.argv[1]).read_bytes()))
        command = [sys.executable, "-m", "mangekyo", "check", "--fleet", folder, "--json"]
        began = time.perf_counter()
        summary = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
        seconds, used = time.perf_counter() - began, psutil.Process().cpu_times()
    found = {(each["host"], each["gpu"]) for each in json.loads(summary)["outliers"]}
    print(
        f"{seconds:.1f} s ({used.children_user + used.children_system:.1f} s of CPU): "
        f"{len(found & planted)} of {PLANTED} outliers found, {len(found - planted)} false"
    )
    return found != planted


if __name__ == "__main__":
    sys.exit(main())
