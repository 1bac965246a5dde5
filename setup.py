"""Builds hopkit._core with ninja, which compiles file by file, in parallel and incrementally.

HOPKIT_CUDA        1 requires nvcc, 0 leaves CUDA out, and sim builds the test simulator under
                   ASan and UBSan. By default CUDA is built if nvcc is on the PATH.
HOPKIT_CUDA_ARCHS  Such as "80,90". By default the local GPUs', or else 80 and 90.
HOPKIT_WERROR      1 makes warnings errors.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import ninja
import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

ROOT = Path(__file__).parent.resolve()
CUDA = os.environ.get("HOPKIT_CUDA") or ("1" if shutil.which("nvcc") else "0")
STRICT = os.environ.get("HOPKIT_WERROR") == "1"
CC = shlex.split(os.environ.get("CC", "gcc"))
CXX = shlex.split(os.environ.get("CXX", "g++"))

INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS |= {"avx2": ["-march=x86-64-v3"], "avx512": ["-march=x86-64-v4"]}

# Everywhere else a fused multiply-add could make two devices draw differently.
FEATURE_KERNELS = {"reduce"}

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CUDA == "sim" else []
GCC_FLAGS = [
    *(["-O1", "-g1", *SANITIZERS] if SANITIZERS else ["-O3"]),
    *["-fPIC", "-fvisibility=hidden", f"-I{ROOT}/csrc", f"-ffile-prefix-map={ROOT}/="],
    *["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wno-missing-field-initializers"],
    *(["-Werror"] if STRICT else []),
]
C_COMMAND = [*CC, "-std=c23", "-D_GNU_SOURCE", "-fopenmp", *GCC_FLAGS]


class Unit(NamedTuple):
    source: Path
    command: list[str]
    variant: str = ""


def sources(pattern: str) -> list[Path]:
    return sorted(ROOT.glob(pattern))


def require_gcc_16() -> None:
    version = subprocess.check_output([*CC, "-dumpversion"], text=True).strip()
    if int(version.split(".")[0]) < 16:
        raise CompileError(f"hopkit needs GCC 16, but {CC[0]} is {version}. Set CC to choose one.")


def cuda_targets() -> list[str]:
    listed = os.environ.get("HOPKIT_CUDA_ARCHS", "").replace(",", " ")
    if not listed and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = found.stdout if found.returncode == 0 else ""
    archs = sorted({int(arch.replace(".", "")) for arch in listed.split()}) or [80, 90]
    # The PTX lets a newer GPU compile the kernels for itself.
    return [
        *(f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs),
        f"-gencode=arch=compute_{archs[-1]},code=compute_{archs[-1]}",
    ]


def c_units() -> Iterator[Unit]:
    dlpack = distribution("apache-tvm-ffi").locate_file("tvm_ffi/include")
    python = ["-DPy_LIMITED_API=0x030b0000", "-DNPY_TARGET_VERSION=NPY_2_0_API_VERSION"]
    python += [
        f"-isystem{path}" for path in (sysconfig.get_path("include"), np.get_include(), dlpack)
    ]
    for source in sources("csrc/cpu/*.c"):
        fused = ["-ffp-contract=fast"] if source.stem in FEATURE_KERNELS else []
        for name, flags in INSTRUCTION_SETS.items():
            yield Unit(source, [*C_COMMAND, *flags, *fused, f"-DHK_ISA={name}", "-Wno-psabi"], name)
    for source in sources("csrc/core/*.c") + sources("csrc/ops/*.c"):
        if source.stem != "no_gpu" or CUDA == "0":
            yield Unit(source, C_COMMAND)
    for source in sources("csrc/python/*.c"):
        yield Unit(source, C_COMMAND + python)


def cuda_units() -> Iterator[Unit]:
    if CUDA == "1":
        nvcc = ["nvcc", "-std=c++20", "-O3", f"-I{ROOT}/csrc", *cuda_targets()]
        nvcc += ["-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra", "--compress-mode=size"]
        nvcc += ["--Werror=all-warnings", "-Xcompiler=-Werror"] if STRICT else []
        for source in sources("cuda/*.cu"):
            yield Unit(source, [*nvcc, f"--fmad={str(source.stem in FEATURE_KERNELS).lower()}"])
    elif CUDA == "sim":
        host = [*CXX, "-std=c++20", *GCC_FLAGS, "-Wno-unknown-pragmas"]
        host += [f"-I{ROOT}/tests/simulator", f"-I{ROOT}/cuda", "-xc++"]
        kernels = [source for source in sources("cuda/*.cu") if source.stem != "primitives"]
        for source in kernels + sources("tests/simulator/*.cpp"):
            yield Unit(source, host)


def libraries() -> list[str]:
    if CUDA != "1":
        return ["-lm", *SANITIZERS, *(["-lstdc++"] if SANITIZERS else [])]
    # nvcc may be a wrapper script, so ask it where its libraries are.
    plan = subprocess.check_output(
        ["nvcc", "--dryrun", "none.o"], stderr=subprocess.STDOUT, text=True
    )
    folders = next(line for line in plan.splitlines() if line.startswith("#$ LIBRARIES="))
    return [*shlex.split(folders.partition("=")[2]), "-lcudart_static", "-lstdc++", "-lm"]


class NinjaBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if CUDA not in {"0", "1", "sim"}:
            raise CompileError(f"HOPKIT_CUDA must be 0, 1 or sim, not {CUDA!r}")
        require_gcc_16()
        folder = ROOT / "build" / f"cuda-{CUDA}"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "build.ninja").open("w") as file:
            writer = ninja.Writer(file)
            compile_command = "$command_line -MD -MF $out.d -c $in -o $out"
            writer.rule("compile", compile_command, "$in", depfile="$out.d", deps="gcc")
            objects = []
            for source, command, variant in [*cuda_units(), *c_units()]:
                objects.append(f"{source.parent.name}/{source.stem}.{variant}o")
                variables = {"command_line": ninja.escape(shlex.join(command))}
                writer.build(objects[-1], "compile", str(source), variables=variables)
            link = [*CC, "-shared", "-fopenmp", "-static-libgcc", "-Wl,--exclude-libs,ALL"]
            writer.rule("link", f"{shlex.join(link)} $in {shlex.join(libraries())} -o $out", "$out")
            writer.build("core.so", "link", objects)
        subprocess.run([Path(ninja.BIN_DIR, "ninja"), "-C", folder], check=True)
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "core.so", target)


setup(
    ext_modules=[Extension("hopkit._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": NinjaBuild},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
