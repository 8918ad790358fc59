"""Reading a whole file: its encoding, its top level, and the choice between us and mlir-opt."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region

from ..adapter.nodes import blocks_of
from ..attributes.opaque import Alias, with_notes
from ..attributes.scanner import STRING, LimitExceeded, Source, token
from ..errors import KildallError, Position
from .external import ToolError, relocate, to_generic
from .positions import FileData, located, position_of
from .reader import Reader, UnknownSyntax
from .syntax import Syntax

_BYTECODE_MAGIC = b"ML\xefR"
_REMEDY = "install LLVM and name its mlir-opt with --mlir-opt"
_SURROGATE = re.compile("[\ud800-\udfff]")
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_STRAY = re.compile(rf"{STRING}|//[^\n]*+|({_SURROGATE.pattern})")
_resources = token(rf'\{{-#(?:[^"#/]++|{STRING}|//[^\n]*+)*+#-\}}')


def split_chunks(text: str) -> list[tuple[str, int]]:
    """The parts of `text` between `// -----` markers, each with the number of its first line."""
    chunks: list[tuple[str, int]] = []
    line = 1
    for index, chunk in enumerate(text.split("// -----")):
        # The rest of a marker's line stays a comment, and its columns stay where they were.
        chunks.append(("//      " + chunk if index else chunk, line))
        line += chunk.count("\n")
    return chunks


def read_module(
    source: str | bytes,
    syntax: Syntax,
    *,
    filename: str = "<input>",
    mlir_opt: str | None = None,
    first_line: int = 1,
) -> ModuleOp:
    """The module that `source` holds as text, or as bytes of UTF-8 or bytecode.

    `mlir_opt` is a tool to run for what we cannot read ourselves. Any fault is a `KildallError`.
    """
    if isinstance(source, bytes) and source.startswith(_BYTECODE_MAGIC):
        if mlir_opt is None:
            message = f"this is MLIR bytecode; to read it, {_REMEDY}"
            raise KildallError(message, Position(filename, first_line, 1))
        return _read_through(mlir_opt, source, None, filename, syntax)
    text = _decode(source, filename, first_line)
    try:
        return _read(text, syntax, stock_forms=mlir_opt is None)
    except LimitExceeded:
        raise
    except KildallError as error:
        fault = error.with_traceback(None)
    if mlir_opt is None:
        if isinstance(fault, UnknownSyntax):
            raise _with_remedy(fault)
        raise fault
    # Even in a form that we know, mlir-opt may know a variant that we do not.
    try:
        data = text.text.encode(errors="surrogateescape")
        return _read_through(mlir_opt, data, text, filename, syntax)
    except KildallError as error:
        if not isinstance(fault, UnknownSyntax):
            raise fault from None
        if error.position is None or not isinstance(error, ToolError):
            raise KildallError(f"{fault.message}, and {error.message}", fault.position) from None
        if not error.lacks_syntax:
            raise
        refusal = error
    try:
        return _read(text, syntax, stock_forms=True)
    except UnknownSyntax as last:
        raise (_with_remedy(last) if last.dialect else refusal) from None


def _with_remedy(fault: UnknownSyntax) -> KildallError:
    remedy = f"; write it in generic form, or {_REMEDY}"
    if fault.dialect:
        remedy = (
            f", as the dialect '{fault.dialect}' is unknown. Print the file in generic form with"
            " its own tool and --mlir-print-op-generic, or name that tool with --mlir-opt, or make"
            " a plugin from its .td file with `kildall import-dialect`"
        )
    return KildallError(fault.message + remedy, fault.position)


def _decode(source: str | bytes, filename: str, first_line: int) -> Source:
    """MLIR takes any bytes in a string or a comment. Those that are not UTF-8 become surrogates."""
    if isinstance(source, bytes):
        source = source.decode(errors="surrogateescape")
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    decoded = Source(text, filename, first_line)
    if not text.isascii() and _SURROGATE.search(text):
        strays = (match for match in _STRAY.finditer(text) if match[1])
        if stray := _NO_BYTE.search(text) or next(strays, None):
            message = "this is neither UTF-8 text nor MLIR bytecode"
            raise KildallError(message, decoded.position(stray.start()))
    return decoded


def _read_through(
    tool: str, data: bytes, source: Source | None, filename: str, syntax: Syntax
) -> ModuleOp:
    generic, input_name = to_generic(tool, data, source, filename)
    module = _read(Source(generic, f"<{filename} as printed by {tool}>"), syntax, stock_forms=False)
    relocate(module, source, input_name)
    return module


def _read(source: Source, syntax: Syntax, *, stock_forms: bool) -> ModuleOp:
    reader = Reader(source, syntax, stock_forms=stock_forms)
    ops: list[Operation] = []
    leading: list[Alias] = []
    trailing: list[Alias] = []
    resources: list[str] = []
    while reader.offset < len(source.text):
        if reader.at(("#", "!")):
            trailing.append(reader.define_alias())
        elif reader.at("{-#"):
            section = reader.take(_resources)
            resources.append(section or reader.fail("this section does not end in '#-}'"))
        else:
            leading += trailing
            trailing.clear()
            ops.append(reader._next_operation())
    module = ops[0] if len(ops) == 1 and isinstance(ops[0], ModuleOp) else None
    reader._finish(wrapped=module is None)
    if module is None:
        module = ModuleOp.create(regions=[Region(Block(ops))], location=located(source, 0))
    _check_module(module)
    data = FileData(source, leading, trailing, resources, [*reader.notes.values()])
    module.location = with_notes(module.location, _file=data)
    return module


def _check_module(module: ModuleOp) -> None:
    blocks = [blocks_of(region) for region in module.regions]
    if [len(each) for each in blocks] != [1] or blocks[0][0].args or module.results:
        message = "a module has no results, and one region of one block without arguments"
        raise KildallError(message, position_of(module))
