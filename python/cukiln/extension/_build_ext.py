"""The methods by which setuptools' `build_ext` builds through cukiln.

Like torch's, they replace the compiler's steps, so that setuptools and any subclass still work out what is built and where
it goes. The step that compiles only notes its arguments, and the step that links builds the whole extension.
"""

from __future__ import annotations

import itertools
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from setuptools.command.build_ext import build_ext  # type: ignore[import-untyped]
from setuptools.errors import CompileError  # type: ignore[import-untyped]

from cukiln import _core
from cukiln.extension._load import environment_fields, load_fields, torch_platform


class _Sources(str):
    """It stands for the objects of one extension, on their way from the compile step to the link step."""

    #: Those that `load` has too, and further fields of the build.
    arguments: dict[str, Any]
    fields: dict[str, Any]


def _flags_of(command: Sequence[str]) -> list[str]:
    return list(itertools.dropwhile(lambda word: not word.startswith("-"), command))


def _quoted(flags: Iterable[object]) -> list[str]:
    return [shlex.quote(str(flag)) for flag in flags]


def _macro_flag(macro: tuple[str, ...]) -> str:
    if len(macro) == 1:
        return f"-U{macro[0]}"
    return f"-D{macro[0]}" if macro[1] is None else f"-D{macro[0]}={macro[1]}"


class _Steps:
    """The two steps, with the arguments of a distutils compiler's."""

    def __init__(self, command: Any) -> None:
        from torch.utils import cpp_extension

        self.command, self.compiler = command, command.compiler
        cuda_headers = [os.path.join(cpp_extension.CUDA_HOME, "include")] if cpp_extension.CUDA_HOME else []
        # Before 2.6, torch lists folders below its own too.
        supplied = [*torch_platform()["include_dirs"], *cpp_extension.include_paths(), *cuda_headers]
        self.supplied_dirs = {os.path.realpath(folder) for folder in supplied}
        archs = getattr(command, "bundle_archs", None) or os.environ.get("CUKILN_BUNDLE_ARCHS", "")
        self.bundle_archs = archs if isinstance(archs, str) else ";".join(archs)

    def _python_cflags(self) -> list[str]:
        """Python's own flags and CFLAGS, without Python's `-g`, which adds a third to the time of a build."""
        wants_debug = self.command.debug or "-g" in os.environ.get("CFLAGS", "").split()
        flags = [flag for flag in _flags_of(self.compiler.compiler_so) if flag != "-g"] + ["-g"] * bool(wants_debug)
        # torch puts its own standard of C++ after these, so one among them never counts.
        return [flag for flag in flags if not flag.startswith(("-std=c++", "-std=gnu++"))]

    def compile(
        self,
        sources: Sequence[str],
        output_dir: str | None = None,
        macros: Sequence[tuple[str, ...]] | None = None,
        include_dirs: Sequence[str] | None = None,
        debug: bool = False,
        extra_preargs: Sequence[str] | None = None,
        extra_postargs: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
        depends: Sequence[str] | None = None,
    ) -> list[str]:
        extra = extra_postargs or []
        flags = extra if isinstance(extra, Mapping) else {"cxx": extra, "nvcc": extra}
        common = [*(extra_preargs or ()), *map(_macro_flag, [*(macros or ()), *self.compiler.macros])]
        folders = [os.path.abspath(folder) for folder in [*(include_dirs or ()), *self.compiler.include_dirs]]
        # Without ninja, torch leaves a .c file to distutils, which compiles it as C.
        c_files = [] if self.command.use_ninja else [i for i, path in enumerate(sources) if str(path).endswith(".c")]
        objects = _Sources(output_dir)
        objects.arguments = {
            "sources": [os.fspath(path) for path in sources],
            "extra_include_paths": [folder for folder in folders if os.path.realpath(folder) not in self.supplied_dirs],
            "extra_cflags": _quoted([*self._python_cflags(), *common, *flags.get("cxx", ())]),
            "extra_cuda_cflags": _quoted([*["-g"] * bool(debug), *common, *flags.get("nvcc", ())]),
        }
        objects.fields = {
            "source_flags": {index: ["-x c"] for index in c_files},
            "dlink_flags": _quoted(["-Xcompiler=-fPIC", *flags["nvcc_dlink"]]) if "nvcc_dlink" in flags else None,
        }
        return [objects]

    def link_shared_object(
        self,
        objects: Sequence[str],
        output_filename: str,
        libraries: Sequence[str] | None = None,
        library_dirs: Sequence[str] | None = None,
        runtime_library_dirs: Sequence[str] | None = None,
        extra_postargs: Sequence[str] | None = None,
        **_: object,
    ) -> None:
        (sources,) = (item for item in objects if isinstance(item, _Sources))
        names = [*(libraries or ()), *self.compiler.libraries]
        ldflags = [
            *_flags_of(self.compiler.linker_so),
            *(item for item in [*objects, *self.compiler.objects] if not isinstance(item, _Sources)),
            *(f"-L{folder}" for folder in [*(library_dirs or ()), *self.compiler.library_dirs]),
            *(
                f"-Wl,-rpath,{folder}"
                for folder in [*(runtime_library_dirs or ()), *self.compiler.runtime_library_dirs]
            ),
            *(f"-l{name}" for name in names),
            *(extra_postargs or ()),
        ]
        name = os.path.basename(output_filename).partition(".")[0]
        with_cuda = True if "cudart" in names else None
        fields = load_fields(name, extra_ldflags=_quoted(ldflags), with_cuda=with_cuda, **sources.arguments)
        try:
            _core.package_extension(
                output_filename, **fields, **sources.fields, **environment_fields(self.bundle_archs)
            )
        except _core.Error as error:
            raise CompileError(str(error)) from None
        self._write_bundle(output_filename)

    def _write_bundle(self, library: str) -> None:
        recording, bundle = _core.files_beside(library)
        if not self.bundle_archs or not os.path.exists(recording):
            return
        arguments = ["bundle", "create", recording, "--arch", self.bundle_archs, "-o", bundle]
        if subprocess.run([sys.executable, "-m", "cukiln", *arguments]).returncode != 0:
            raise CompileError(f"the kernels of {library} could not all be built for {self.bundle_archs}")


def _files_beside(libraries: Mapping[str, str]) -> dict[str, str]:
    """For libraries with the places that they are copied to, the same for the files that lie beside them."""
    pairs = (zip(_core.files_beside(built), _core.files_beside(copy), strict=True) for built, copy in libraries.items())
    return dict(itertools.chain.from_iterable(pairs))


class CukilnSteps(build_ext):  # type: ignore[misc]
    """`install` copies these methods to torch's class, so none of them uses `super`."""

    parallel: bool | int | None

    def build_extensions(self) -> None:
        from torch.utils import cpp_extension

        limited_api = f"-DPy_LIMITED_API={getattr(cpp_extension, 'min_supported_cpython', '0x03090000')}"
        for extension in self.extensions:
            # As under torch, this comes last, and so wins over a definition among the extension's own flags.
            self._define_torch_extension_name(extension)
            if extension.py_limited_api:
                self._add_compile_flag(extension, limited_api)
        # setuptools does not know the headers of a source, and the cache does.
        self.force = True
        # A subclass's own step may not be safe in threads, and MAX_JOBS is a limit for one extension at a time.
        if not self.parallel and type(self).build_extension is build_ext.build_extension:
            self.parallel = "MAX_JOBS" not in os.environ
        steps = _Steps(self)
        self.compiler.compile, self.compiler.link_shared_object = steps.compile, steps.link_shared_object
        try:
            build_ext.build_extensions(self)
        finally:
            del self.compiler.compile, self.compiler.link_shared_object

    def copy_extensions_to_source(self) -> None:
        build_ext.copy_extensions_to_source(self)
        for built, copy in _files_beside(build_ext.get_output_mapping(self)).items():
            if os.path.exists(copy):
                os.unlink(copy)
            if os.path.exists(built):
                self.copy_file(built, copy)

    def get_output_mapping(self) -> dict[str, str]:
        libraries: dict[str, str] = build_ext.get_output_mapping(self)
        return libraries | {built: copy for built, copy in _files_beside(libraries).items() if os.path.exists(built)}

    def get_outputs(self) -> list[str]:
        libraries = build_ext.get_outputs(self)
        beside = (path for library in libraries for path in _core.files_beside(library) if os.path.exists(path))
        return sorted({*libraries, *beside})
