from ..common.vocabularies import INDEX as VOCABULARY  # noqa: F401
