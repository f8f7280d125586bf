"""The types of the extension module, whose source is in python/bindings."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any, Literal, TypeAlias, TypedDict, final

from typing_extensions import Unpack

from cukiln._future import CompileFuture
from cukiln._store import Store

_Path: TypeAlias = str | bytes | os.PathLike[str]
_Output: TypeAlias = Literal["cubin", "ptx", "ltoir"]
_Origin: TypeAlias = Literal["compiled", "memory", "disk", "bundle", "remote"]
_Extents: TypeAlias = int | Sequence[int]
_Constants: TypeAlias = dict[str, Any]

__version__: str

class Error(Exception): ...

class CompileError(Error):
    log: str

class ArgumentError(Error, TypeError): ...
class LaunchError(Error): ...
class NotCachedError(Error): ...
class ToolchainError(Error): ...
class FormatError(Error): ...

class Parameter:
    type: str
    name: str
    dtype: str | None
    is_pointer: bool
    is_struct: bool
    is_const: bool
    is_written: bool
    size: int
    alignment: int
    offset: int
    count: int
    fields: list[Parameter]

class Resources:
    registers: int
    spill_store_bytes: int
    spill_load_bytes: int
    stack_bytes: int
    static_shared_bytes: int

class Binary:
    kernel: str
    data: bytes
    symbol: str
    arch: str
    output: _Output
    log: str
    origin: _Origin
    key: str
    parameters: list[Parameter]
    resources: Resources
    constants: _Constants

class Explanation:
    hit: bool
    origin: _Origin | None
    key: str
    reasons: list[str]

class Attributes:
    registers: int
    static_shared_bytes: int
    max_dynamic_shared_bytes: int
    local_bytes: int
    constant_bytes: int
    max_threads_per_block: int

class PrecompileReport:
    compiled: int
    cached: int
    loaded: int

@final
class BackgroundCompile:
    def get(self) -> Binary: ...
    def wait(self, seconds: float | None, /) -> bool: ...
    def is_running(self) -> bool: ...
    def is_cancelled(self) -> bool: ...
    def cancel(self) -> bool: ...
    def on_done(self, callback: Callable[[], None], /) -> None: ...

def stop_background_compiles() -> None: ...

class Kernel:
    name: str
    program: Program
    constants: _Constants
    parameters: list[Parameter]
    def __call__(
        self,
        *arguments: object,
        grid: _Extents,
        block: _Extents,
        shared_bytes: int = 0,
        stream: object = None,
        device: object = None,
        cluster: _Extents | None = None,
        cooperative: bool = False,
        pdl: bool = False,
    ) -> None: ...
    def compile(self, arch: str | None = None, output: _Output = "cubin") -> Binary: ...
    def compile_async(self, arch: str | None = None, output: _Output = "cubin") -> CompileFuture: ...
    def is_ready(self, device: object = None) -> bool: ...
    def explain(self, arch: str | None = None, output: _Output = "cubin") -> Explanation: ...
    def load(self, device: object = None) -> None: ...
    def attributes(self, device: object = None) -> Attributes: ...
    def occupancy(self, block: _Extents, shared_bytes: int = 0, device: object = None) -> int: ...

class _ProgramOptions(TypedDict, total=False):
    name: str
    include_dirs: Iterable[_Path]
    defines: Mapping[str, object]
    options: Iterable[str]
    headers: Mapping[str, str | bytes]
    kernels: Iterable[str]
    bundles: Iterable[_Path]
    archs: Iterable[str]
    compiler: Literal["nvrtc", "nvcc"]
    link: Iterable[Program]
    torch_types: bool

class Program:
    name: str
    def __init__(self, source: str | bytes, **options: Unpack[_ProgramOptions]) -> None: ...
    @staticmethod
    def from_file(path: _Path, **options: Unpack[_ProgramOptions]) -> Program: ...
    def kernel(
        self, name: str, /, *template_arguments: object, constants: Mapping[str, str] | None = None
    ) -> Kernel: ...
    def compile(self, arch: str | None = None, output: _Output = "cubin") -> list[Binary]: ...
    def explain(self, arch: str | None = None, output: _Output = "cubin") -> Explanation: ...
    def read_variable(self, name: str, *, stream: object = None, device: object = None) -> bytes: ...
    def write_variable(self, name: str, value: object, *, stream: object = None, device: object = None) -> None: ...
    def type_name(self, dtype: object) -> str: ...

class Manifest:
    def __init__(self, path: _Path, *, bundles: Iterable[_Path] | None = None) -> None: ...
    def program(self, name: str, *, bundles: Iterable[_Path] | None = None) -> Program: ...
    def programs(self) -> list[str]: ...
    def extension(self, name: str, *, bundles: Iterable[_Path] | None = None) -> Any: ...
    def extensions(self) -> list[str]: ...

class Bundle:
    def __init__(self, path: _Path) -> None: ...
    def program(
        self,
        name: str,
        *,
        defines: Mapping[str, object] | None = None,
        torch_types: bool = False,
        variant: str | None = None,
    ) -> Program: ...
    def programs(self) -> list[str]: ...

@final
class pointer:
    value: object
    def __init__(self, value: object, *, strided: bool = False, reinterpret: bool = False) -> None: ...

@final
class tensor_map:
    tensor: object
    def __init__(
        self, tensor: object, box: Sequence[int], *, swizzle: int = 0, l2_promotion: int = 128, fill_nan: bool = False
    ) -> None: ...

def precompile(
    kernels: Iterable[Kernel] | ModuleType | _Path,
    archs: Iterable[str] | None = None,
    jobs: int | None = None,
    *,
    load: bool | None = None,
) -> PrecompileReport: ...
def configure(**settings: object) -> None: ...
def stats() -> dict[str, Any]: ...
def type_name(dtype: object) -> str: ...
def add_store(store: Store) -> None: ...
def remove_store(store: Store) -> None: ...
def make_autotuner(variants: Sequence[tuple[str, Kernel]], default: int, /) -> object: ...
def launch_tuned(*parts: object) -> None: ...
def choose_tuned(*parts: object) -> int: ...
def reserve_philox(generator: object, increment: int, /) -> tuple[int, int, int]: ...

class OperatorArgument:
    name: str
    kind: Literal["tensor", "boolean", "integer", "real", "other"]
    role: Literal["input", "mutated", "output", "derived"]
    is_optional: bool

def operator_interface(
    kernel: Kernel, name: str, mutates: list[str] | None, outputs: list[str], derived: list[str], has_backward: bool, /
) -> tuple[list[OperatorArgument], bool]: ...

class _Compatibility:
    reason: str
    def __bool__(self) -> bool: ...

class _Operators:
    ARGUMENTS: dict[str, list[OperatorArgument]]
    PHILOX_INCREMENT: int
    def names(self) -> list[str]: ...
    def kernels(self, name: str, settings: dict[str, object], /) -> list[Kernel]: ...
    def is_compatible(self, name: str, arch: str | None = None) -> _Compatibility: ...
    def __getattr__(self, name: str) -> Callable[..., Any]: ...

ops: _Operators

class Extension:
    def library(self) -> bytes: ...
    def library_for_reload(self, count: int) -> bytes: ...
    def fingerprint(self) -> str: ...
    def host_headers(self) -> tuple[str, str]: ...
    def registers_operators(self) -> bool: ...
    def withdraw_operators(self) -> bool: ...
    def files(self) -> list[tuple[str, str, str, list[str], bool]]: ...
    def kernels(self) -> list[Kernel]: ...
    def load(self, path: str) -> None: ...

def build_extension(**fields: object) -> Extension: ...
def package_extension(library: _Path, **fields: object) -> Extension: ...
def packaged_extension(library: _Path) -> Extension: ...
def files_beside(library: _Path) -> tuple[str, str]: ...
def record_extension(recording: _Path, **fields: object) -> None: ...
def declared_extension(manifest: _Path, name: str) -> dict[str, Any]: ...
