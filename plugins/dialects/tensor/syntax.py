"""The custom forms of the tensor dialect."""

from xdsl.dialects.builtin import i64

from ....ir.text.forms import INDEX, Flag, Integer, MixedIndices, element_type, form
from ..common.syntax import CONVERSION, SLICE_TYPES, shape_forms, slice_lists

FORMS = [
    *shape_forms("tensor"),
    *form("tensor.bitcast", "%source" + CONVERSION),
    *form("tensor.empty", "(%sizes*) attr-dict : type(result)", types={"sizes": INDEX}),
    *form(
        "tensor.extract",
        "%tensor[%indices*] attr-dict : type(tensor)",
        types={"indices": INDEX, "result": (element_type, "tensor")},
    ),
    *form(
        "tensor.insert",
        "%value into %tensor[%indices*] attr-dict : type(tensor, result)",
        types={"indices": INDEX, "value": (element_type, "tensor")},
    ),
    *form(
        "tensor.splat",
        "%value{[%sizes*]} attr-dict : type(result)",
        types={"sizes": INDEX, "value": (element_type, "result")},
    ),
    *form(
        "tensor.from_elements",
        "%elements* attr-dict : type(result)",
        types={"elements": (element_type, "result")},
    ),
    *form(
        "tensor.concat",
        "dim($dim) %inputs* attr-dict : signature(inputs -> result)",
        codecs={"dim": Integer(i64)},
    ),
    *form(
        "tensor.extract_slice",
        "%source",
        *slice_lists(),
        CONVERSION,
        types=SLICE_TYPES,
        segments=True,
    ),
    *form(
        "tensor.insert_slice",
        "%source into %target",
        *slice_lists(),
        " attr-dict : type(source) into type(target, result)",
        types=SLICE_TYPES,
        segments=True,
    ),
    *form(
        "tensor.parallel_insert_slice",
        "%source into %target",
        *slice_lists(),
        " attr-dict : type(source) into type(target)",
        types=SLICE_TYPES,
        segments=True,
    ),
    *form(
        "tensor.pad",
        "%source {$nofold} low",
        MixedIndices("low", "static_low"),
        " high",
        MixedIndices("high", "static_high"),
        " region" + CONVERSION,
        codecs={"nofold": Flag("nofold")},
        types={"low": INDEX, "high": INDEX},
        segments=True,
    ),
    *form("tensor.generate", "%sizes* region attr-dict : type(result)", types={"sizes": INDEX}),
    *form("tensor.yield", "%value attr-dict : type(value)"),
]
