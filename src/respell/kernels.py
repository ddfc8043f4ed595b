"""The decorators for hot loops."""

import inspect
import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler, event, types
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import _nrt_python
from numba.core.types.misc import VarArg, unliteral
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WRAPPER = "_ZN7cpython"
"""How the name of the function begins through which Python calls a kernel."""


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains, once, why the first run is slow."""

    explained = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.explained and module.startswith(f"{__package__}."):
            self.explained = True
            logger, note = logging.getLogger(__name__), "Compiling for this machine, once"
            if logger.isEnabledFor(logging.INFO):
                logger.info(note)
            elif sys.stderr and sys.stderr.isatty():
                print(f"{__package__}: {note}", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Stay silent."""


event.register("numba:compile", _FirstCompilation())


def kernel(function: Function) -> Function:
    """Compile `function` with numba on first use, and cache the machine code on disk.

    Kernels release the GIL, so plain threads run them in parallel.
    """
    return cast(Function, _dispatcher(_stamped(function)))


def leaf_kernel(function: Function) -> Function:
    """Compile a kernel that allocates nothing and is called very often.

    Without numba's runtime it counts no references to its arrays, which can cost more than its
    work. So it must not return an array.
    """
    return _subroutine(function, _nrt=False, forceinline=False)


def summing_kernel(function: Function) -> Function:
    """Compile a leaf kernel that may sum its finite numbers in any order, and so with vectors."""
    return _subroutine(function, _nrt=False, forceinline=False, fastmath=True)


def inline_kernel(function: Function) -> Function:
    """Compile a small leaf kernel into each of its callers."""
    return _subroutine(function, _nrt=False, forceinline=True)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """In a kernel, `prefetch(array, index)` starts to load an item that is needed soon.

    The index counts through all the dimensions of the array, and may be out of bounds.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, and as data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel, optimized once where numba would optimize it three times."""

    _bitcode = b""

    def add_ir_module(self, module: Any) -> None:
        # Not later: llvmlite 0.45 gives a parsed function's attributes to its return value.
        for function in module.functions:
            if function.name.startswith(_WRAPPER):  # It is long, and runs once a call.
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.is_declaration:
                continue
            passes = llvm.create_new_function_pass_manager()
            passes.add_sroa_pass()
            if not function.name.startswith(_WRAPPER):
                passes.add_instruction_combine_pass()
                passes.add_simplify_cfg_pass()
                passes.add_refprune_pass()
            passes.run(function, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # A function that no other module calls can do without the arrays that it never reads.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        super()._optimize_final_module()

    @classmethod
    def _unserialize(cls, generator: Any, state: Any) -> "_Library":
        """Load the machine code alone. Only compiling a caller needs the bitcode."""
        name, _, (machine_code, bitcode) = state
        library = cls(generator, name)
        library._bitcode = bitcode
        library.enable_object_caching()
        library._set_compiled_object(machine_code)
        library._finalize_final_module()
        return library

    def _get_module_for_linking(self) -> Any:
        if self._bitcode:
            return llvm.parse_bitcode(self._bitcode)
        return super()._get_module_for_linking()

    def get_pointer_to_function(self, name: str) -> Any:
        if self._bitcode:
            return self._codegen._engine.get_function_address(name)
        return super().get_pointer_to_function(name)


class _Unlinked(_Library):
    """Code that is only ever a part of its callers, and is optimized and assembled with them."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _Library

    def __init__(self) -> None:
        self.__dict__.update(vars(cpu_target.target_context.codegen()))  # With its engine.

    def _pass_builder(self, opt: int = 2, loop_vectorize: bool = True, **_: Any) -> Any:
        tuning = llvm.create_pipeline_tuning_options(speed_level=opt)
        tuning.loop_vectorization, tuning.slp_vectorization = loop_vectorize, False
        # Most loops run over the few letters of a word, so unrolling would only add code.
        tuning.loop_unrolling = tuning.loop_interleaving = False
        return llvm.create_pass_builder(self._tm, tuning)


class _Target:
    """numba's CPU with our libraries. Other users of numba in the process notice nothing."""

    options, typing_context = cpu_target.options, cpu_target.typing_context
    target_context = cpu_target.target_context.subtarget(_internal_codegen=_Codegen())


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    targetdescr = _Target

    def _compilation_chain_init_hook(self) -> None:
        """Do not search all installed packages for extensions of numba: no kernel uses one."""


class _Cached(caching.CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> Any:
        # To restore the unused environments of numba's own functions, it would import its compiler.
        *others, environments = super().reduce(result)
        ours = (one for one in environments if not one.globals["__name__"].startswith("numba."))
        return (*others, tuple(ours))


class _Files(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A kernel's files. What is damaged or mixed up counts as missing, and is compiled again."""

    def save(self, key: Any, code: Any) -> None:
        with suppress(OSError):  # On a full disk the next run is only slower.
            super().save(key, (key, code))

    def load(self, key: Any) -> Any:
        # numba numbers the files without a lock. Two first runs, with other types of arguments or
        # on other processors of a cluster, can leave one's index with the other's code.
        with suppress(Exception):  # Damaged bytes can make any error.
            its_key, code = super().load(key)
            return code if its_key == key else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Beside the source, or else in the user's cache folder."""

    _impl_class = _Cached

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, which takes longer than a short text.
        _name_the_runtime()
        return self._load_overload(signature, context)


@cache
def _name_the_runtime() -> None:
    """Do the part of `rtsys.initialize` that machine code needs. The rest is for compiling."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = _Dispatcher(function, locals={}, targetoptions=_OPTIONS | options)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:
        _warn_of_no_cache()
    return dispatcher


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "neither the package's folder nor the user's cache folder can be written, so every run "
        "compiles anew: set NUMBA_CACHE_DIR to a folder that can"
    )


def _subroutine(function: Function, **options: bool) -> Function:
    """Make a function that kernels can call, at a fraction of the cost of compiling a kernel.

    numba would give it machine code and a Python wrapper of its own, and would do so again for
    each width of integer and each literal that it is called with.
    """
    dispatcher = cache(lambda: _dispatcher(function, **options))
    _stamped(function)

    @wraps(function)
    def from_python(*arguments: Any) -> Any:
        return dispatcher()(*arguments)

    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), _Target.target_context
        cpu_target.options.parse_as_flags(flags, _OPTIONS | options)
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _Unlinked(target.codegen(), function.__qualname__)
        typing = cpu_target.typing_context
        return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = from_python

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return compiled(tuple(map(_widened, arguments))).signature

    @lower_builtin(from_python, VarArg(types.Any))  # type: ignore[untyped-decorator]
    def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(from_python, types.Function(Typing))
    from_python.py_func = function  # type: ignore[attr-defined]
    return cast(Function, from_python)


def _widened(kind: Any) -> Any:
    kind = unliteral(kind)
    return types.int64 if kind in types.integer_domain and kind != types.uint64 else kind


def _stamped(function: Function) -> Function:
    # numba notices a change in a kernel's own file, but not in the files of the kernels that it
    # calls, nor in this one. It names cache files after the function, so their checksum goes into
    # the name.
    function.__qualname__ += f"_{_checksum(inspect.getmodule(function)):08x}"
    return function


@cache
def _checksum(module: ModuleType | None) -> int:
    sources = sorted(_imported_sources(module, {__file__}))
    return zlib.crc32(b"".join(Path(source).read_bytes() for source in sources))


def _imported_sources(module: ModuleType | None, found: set[str]) -> set[str]:
    """Collect the files of `module` and of our modules that it takes kernels or tuples from."""
    if module is None or not module.__name__.startswith(f"{__package__}."):
        return found
    if module.__file__ is not None and module.__file__ not in found:
        found.add(module.__file__)
        for value in list(vars(module).values()):
            is_kernel = callable(value) and hasattr(value, "py_func")
            if is_kernel or (inspect.isclass(value) and issubclass(value, tuple)):
                _imported_sources(sys.modules.get(value.__module__), found)
    return found
