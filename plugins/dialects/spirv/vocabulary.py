from ..common.vocabularies import SPIRV as VOCABULARY  # noqa: F401
