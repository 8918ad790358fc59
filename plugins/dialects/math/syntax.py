"""The custom forms of the math dialect."""

from ....ir.text.forms import boolean_like, form
from ..arith.syntax import FASTMATH

_FLAGS = " {fastmath$fastmath} attr-dict : "

FORMS = [
    *form(
        "math.absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 "
        "floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
        f"%x{_FLAGS}type(x, result)",
        codecs=FASTMATH,
    ),
    *form("math.atan2 copysign powf", f"%x, %y{_FLAGS}type(x, y, result)", codecs=FASTMATH),
    *form("math.fma", f"%x, %y, %z{_FLAGS}type(x, y, z, result)", codecs=FASTMATH),
    *form("math.fpowi", f"%x, %n{_FLAGS}type(x, result), type(n)", codecs=FASTMATH),
    *form("math.sincos", f"%x{_FLAGS}type(x, sine, cosine)", codecs=FASTMATH),
    *form("math.clampf", f"%x to [%low, %high]{_FLAGS}type(x, low, high, result)", codecs=FASTMATH),
    *form(
        "math.isfinite isinf isnan isnormal",
        "%x attr-dict : type(x)",
        types={"result": (boolean_like, "x")},
        defaults={"fastmath": "#arith.fastmath<none>"},
    ),
    *form("math.absi ctlz cttz ctpop", "%x attr-dict : type(x, result)"),
    *form("math.ipowi", "%x, %y attr-dict : type(x, y, result)"),
]
