# Wanted: the error names this plugin and its op, when the plugin is loaded.
from kildall.ir.models import Dialect, OpModel
from kildall.plugins import Registry, hookimpl, optimize, parse


class Mine:
    @hookimpl
    def kildall_dialects(self):
        return [Dialect("my", [OpModel("my.op", effects=())])]


optimize(
    parse('func.func @f() {\n"my.op"() : () -> ()\nreturn }', registry=Registry([Mine()])),
    "default",
)
