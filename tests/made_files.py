"""Small files in other tools' formats, with made-up figures. SECRET must never be stored."""

import io
import json
import zipfile

SECRET = "s3cret"

VKPEAK = """\
device       = Acme Rocket 9 (RADV TEST1)
driver       = radv / Mesa 25.0

fp32-scalar  = 1200.50 GFLOPS
fp64-scalar  = 0.00 GFLOPS

int32-vec4   = 300.25 GIOPS
copy-d2d     = 88.00 GBPS
"""

CLPEAK_1 = """\
Platform: Acme OpenCL
  Device: Rocket 9
    Driver version  : 3.1 (Linux x64)
    Compute units   : 40

    Global memory bandwidth (GBPS)
      float   : 200.10
      float8  : clEnqueueNDRangeKernel(-5)
      Tests skipped

    Single-precision compute (GFLOPS)
      float   : 5000.00
      float8  : 5100.00
      float16 : 5050.00

    No double precision support! Skipped

    Transfer bandwidth (GBPS)
      enqueueMapBuffer(for read)      : inf

    Kernel launch latency : 12.50 us
"""

CLPEAK_1_XML = """\
<?xml version="1.0" encoding="utf-8"?>
<clpeak os="Linux x64"><platform name="Acme OpenCL">
  <device name="Rocket 9" driver_version="3.1" compute_units="40">
    <single_precision_compute unit="gflops"><float>5000</float></single_precision_compute>
    <kernel_launch_latency unit="us">12.5</kernel_launch_latency>
  </device>
</platform></clpeak>
"""

CLPEAK_2_0 = """\
=== Vulkan backend ===

Vulkan Device: Rocket 9
  Driver version: 3.1
  VRAM          : 8192 MB

  Single-precision compute (GFLOPS)
    float : 5000.00

  Cooperative-matrix fp32xfp32+fp32 16x16x16 (TFLOPS)
    No 16x16x16 fp32xfp32+fp32 coopmat property! Skipped
"""

CLPEAK_2 = """\
Backend: CUDA
  Device 0: Rocket 9
    Driver version   : 3.1
    SMs              : 40

    Single-precision compute (GFLOPS)
      float    : 5000.00  (was 4000.00, +25.0%)

    FP4 mma.sp 2:4 sparsity (TFLOPS)
      fp4_sparse : [unsupported] too old

    Kernel launch latency (US)
      roundtrip : 12.50
"""

CLPEAK_2_XML = """\
<clpeak format_version="2" clpeak_version="2.0.9" os="Linux x64">
  <run backend="CUDA" platform="CUDA" device="Rocket 9" driver="3.1"><category name="fp">
    <test name="single_precision_compute" unit="gflops"><metric name="float">5000</metric></test>
    <test name="kernel_launch_latency" unit="us"><metric name="roundtrip">12.5</metric></test>
  </category></run>
</clpeak>
"""

_PLACE = {"backend": "CUDA", "platform": "CUDA", "driver": "3.1"}
_FLOAT = {"test": "single_precision_compute", "metric": "float", "unit": "gflops", "value": 5000}
CLPEAK_2_JSON = json.dumps(
    {
        "format_version": 2,
        "clpeak_version": "2.1.0",
        "entries": [_PLACE | {"device": "Rocket 9"} | _FLOAT],
    },
    indent=1,
)

CLPEAK_3 = """\
Backend: CUDA
  Device 0: Rocket 9
    Driver version   : 3.1

    Single-precision compute
      float    : 5.00 TFLOPS
      float2   : 980 GFLOPS

    Kernel launch latency
      roundtrip : 12.5 µs
"""

_TESTS = [
    {
        "title": "Single-precision compute",
        "unit": "FLOPS",
        "metrics": [{"id": "float", "value": 5e12}, {"id": "float2", "status": "error"}],
    },
    {
        "title": "Kernel launch latency",
        "unit": "s",
        "direction": "lower_is_better",
        "metrics": [{"id": "roundtrip", "value": 1.25e-5}],
    },
]
CLPEAK_3_JSON = json.dumps(
    {
        "schema": "clpeak/run",
        "format_version": 3,
        "clpeak_version": "3.0.0",
        "generated_at": "2026-02-03T04:05:06Z",
        "invocation": {"argv": [f"/home/{SECRET}/clpeak"]},
        "devices": [_PLACE | {"name": "Rocket 9", "tests": _TESTS}],
    },
    indent=1,
)


def vkfft(ms=4.0):
    def line(library, size, time, deviation):
        return (
            f"{library} System: {size} Buffer: 1024 MB avg_time_per_step: {time:.3f} ms "
            f"std_error: {deviation:.3f} num_iter: 3 benchmark: {2**20 / time:.0f} bandwidth: 9.5"
        )

    title = "FFT + iFFT C2C benchmark 1D batched in {} precision"
    return f"""\
0 - VkFFT {title.format("single")}
{line("VkFFT", "3 8x16777216", ms, 0)}
{line("VkFFT", "4 16x8388608", 5, 0.002)}
Benchmark score VkFFT: 235929
Device name: Rocket 9 API:1.3.250
1 - VkFFT {title.format("double")} LUT
{line("VkFFT", "3 8x8388608", 8, 0.002)}
Benchmark score VkFFT: 131072
0 - cuFFT {title.format("single")}
{line("cuFFT", "3 8x16777216", 2, 0.002)}
Benchmark score cuFFT: 524288
"""


VKFFT_ACCURACY = """\
11 - VkFFT/FFTW C2C precision test in single precision
VkFFT System: 32x1x1 avg_difference: 0.000001 max_difference: 0.000002 avg_eps: 0.1 max_eps: 0.2
"""


def _system(name, gpu):
    return f"""<System><Identifier>{name}</Identifier>
    <Hardware>Processor: Chip 1 (4 Cores, 8 Threads), Graphics: {gpu}, Memory: 16GB</Hardware>
    <Software>OS: Linux, Display Driver: acme {name}, Compiler: cc -I/home/{SECRET}/x</Software>
    <User>{SECRET}</User><TimeStamp>2026-01-02 03:04:05</TimeStamp></System>"""


def _result(title, scale, proportion, *entries, display="BAR_GRAPH"):
    data = "".join(
        f"<Entry><Identifier>{name}</Identifier><Value>{value}</Value>"
        f"<RawString>{raw}</RawString></Entry>"
        for name, value, raw in entries
    )
    return f"""<Result><Identifier>pts/{title}-1.2.3</Identifier><Title>{title}</Title>
    <Description>Vulkan</Description><Scale>{scale}</Scale><Proportion>{proportion}</Proportion>
    <DisplayFormat>{display}</DisplayFormat><Data>{data}</Data></Result>"""


PHORONIX = f"""<?xml version="1.0"?>
<PhoronixTestSuite>{_system("old", "Rocket 9")}{_system("new", "Rocket 9")}
{_result("Frames", "FPS", "HIB", ("old", 100, "99:100:101"), ("new", 100, "99.9:100:100.1"))}
{_result("Encode", "Seconds", "LIB", ("old", 10, "9.99:10:10.01"), ("new", 20, "19.99:20:20.01"))}
{_result("Conform", "Pass / Fail", "", ("old", "PASS", ""), ("new", "", ""))}
{_result("Power", "Watts", "LIB", ("old", "10,20,60", ""), display="LINE_GRAPH")}
</PhoronixTestSuite>
"""


def _pairs(tag, **values):
    return "".join(f"<{tag}><name>{k}</name><value>{v}</value></{tag}>" for k, v in values.items())


def arielle(gpu="Rocket 9", score=5000):
    info = _pairs("info", upgrade_key=SECRET, benchmark_start_time="2026-01-02T03:04:05.1+01:00")
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<benchmark><application_info>{info}</application_info>
<sets><set><workloads>
  <workload><name>TimeSpyGt1P</name><results><result pass_index="0">
    <primary_result unit="fps">31.5</primary_result><status code="0"/></result></results></workload>
  <workload><name>TimeSpyGt2P</name><results><result pass_index="0">
    <status code="10000">lost C:\\Users\\{SECRET}\\a.dat</status></result></results></workload>
</workloads></set></sets>
<settings>{_pairs("setting", adapter_name=gpu, dump_path=SECRET)}</settings>
<results>
  <result pass_index="0"><name>TimeSpyGraphicsScorePForPass</name><value unit="">7</value></result>
  <result pass_index="-1"><name>TimeSpyGraphicsScoreP</name><value unit="">{score}</value></result>
</results></benchmark>
"""


def _card(name, memory):
    facts = f"<MEM_SIZE>{memory}</MEM_SIZE><DRIVER_VER>31.{memory}</DRIVER_VER>"
    return f"<GPU><CARD_NAME>{name}</CARD_NAME>{facts}</GPU>"


SYSTEM_INFO = f"""<SI><User>{SECRET}</User>
<GPUZ_Info><GPUs>{_card("Other card", 512)}{_card("Rocket 9", 8192)}</GPUs></GPUZ_Info></SI>"""


def archive(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in members.items():
            packed.writestr(zipfile.ZipInfo(f"{name}.xml"), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


THREEDMARK = archive(Arielle=arielle(), SI=SYSTEM_INFO)


def scores_table(scores, **more):
    gpus = [{"name": name, "timeSpy": score, "fireStrike": 0} for name, score in scores.items()]
    return json.dumps({"gpus": gpus, **more}, indent=1)


_EARLY = {
    "id": "a",
    "timestamp": "2026-03-01 10:00:00",
    "graphicsApi": "DX12",
    "deviceName": "Rocket 9 #2",
    "particleCount": 1024,
    "avgFps": 900.5,
    "avgComputeMs": 0.25,
}
_LATER = {"id": "b", "timestamp": "2026-10-01 10:00:00", "score": 32.5, "scoreUnit": "GB/s"}
GPU_BENCHMARK = json.dumps([_EARLY, _EARLY | _LATER | {"workload": "stream"}], indent=1)

TEXTS = {
    "vkpeak": VKPEAK,
    "clpeak 1": CLPEAK_1,
    "clpeak 1 xml": CLPEAK_1_XML,
    "clpeak 2.0": CLPEAK_2_0,
    "clpeak 2": CLPEAK_2,
    "clpeak 2 xml": CLPEAK_2_XML,
    "clpeak 2 json": CLPEAK_2_JSON,
    "clpeak 3": CLPEAK_3,
    "clpeak 3 json": CLPEAK_3_JSON,
    "vkfft": vkfft(),
    "vkfft accuracy": VKFFT_ACCURACY,
    "phoronix": PHORONIX,
    "arielle": arielle(),
    "3dmark scores": scores_table({"Rocket 9": 5000}),
    "gpu_benchmark": GPU_BENCHMARK,
}
