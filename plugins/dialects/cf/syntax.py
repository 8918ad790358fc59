"""The one custom form of the cf dialect that TableGen does not give."""

from ....ir.text.forms import switch_form

FORMS = [switch_form("cf.switch", "case_values")]
