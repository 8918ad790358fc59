from ..common.vocabularies import ARITH as VOCABULARY  # noqa: F401
