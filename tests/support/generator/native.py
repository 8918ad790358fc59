"""Runs many programs under one mlir-runner process, since starting it is most of the cost."""

import re
import subprocess

from ..llvm import BUFFERIZED, run_mlir

_SEPARATOR = "end-of-program"
_SECONDS = 10
_SYMBOL = re.compile(r'(@|\bsym_name = ")(\w+)')
_ALIAS = re.compile(r"^#(\w+) = (.*)\n", re.MULTILINE)
_COMMENT = re.compile(r"^//.*\n", re.MULTILINE)
_MODULE = re.compile(
    r'\A\s*(?:(?:builtin\.)?module \{(.*)\}|"builtin.module"\(\) \(\{(.*)\}\) : \(\) -> \(\))\s*\Z',
    re.DOTALL,
)


def _members(text, prefix):
    """The program's symbols, renamed so that they can share a module with another's."""
    for name, attribute in _ALIAS.findall(text):
        text = re.sub(rf"#{name}\b(?! = )", attribute, text)
    text = _COMMENT.sub("", _ALIAS.sub("", text))
    if wrapped := _MODULE.match(text):
        text = wrapped[1] or wrapped[2]
    return _SYMBOL.sub(rf"\1{prefix}\2", text)


def _run_together(texts):
    members = [_members(text, f"p{index}_") for index, text in enumerate(texts)]
    calls = [
        f'func.call @p{index}_main() : () -> ()\nvector.print str "{_SEPARATOR}\\n"'
        for index in range(len(texts))
    ]
    module = "\n".join([*members, "func.func @main() {", *calls, "return", "}"])
    words = run_mlir(module, timeout=_SECONDS + len(texts))
    return [output.split() for output in " ".join(words).split(_SEPARATOR)[:-1]]


def _run_batch(texts):
    if not texts:
        return []
    try:
        return _run_together(texts)
    except (AssertionError, subprocess.TimeoutExpired) as error:
        if len(texts) == 1:
            return [str(error).partition("Stack dump")[0][:400]]
    half = len(texts) // 2
    return _run_batch(texts[:half]) + _run_batch(texts[half:])


def run_natively(texts):
    """For each program the words that it prints, or else the reason that it could not be run."""
    outputs = {}
    # Bufferization breaks some programs that do not need it.
    for is_bufferized in (False, True):
        batch = [text for text in texts if bool(BUFFERIZED.search(text)) == is_bufferized]
        outputs.update(zip(batch, _run_batch(batch), strict=True))
    return [outputs[text] for text in texts]
