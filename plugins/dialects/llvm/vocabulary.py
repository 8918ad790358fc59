from ..common.vocabularies import LLVM as VOCABULARY  # noqa: F401
