"""The pdl dialect. It describes rewrites and never runs, so it has syntax but no models."""

from ....ir.models import Dialect
from ..common.families import forms_of

DIALECT = Dialect("pdl", [], syntax=forms_of("pdl"))
