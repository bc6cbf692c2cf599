"""Every training method. Each one here is a command, and a kind of stage in a recipe."""

from preceptor.core.errors import UsageError, choices
from preceptor.train.methods.dpo import Dpo
from preceptor.train.methods.kto import Kto
from preceptor.train.methods.method import MethodType
from preceptor.train.methods.pretrain import Pretrain
from preceptor.train.methods.sft import Sft

METHODS: list[MethodType] = [
    Pretrain,
    Sft,
    Dpo,
    Kto,
]


def method_named(name: str) -> MethodType:
    named = {method.name: method for method in METHODS}
    if name not in named:
        raise UsageError(f"There is no training method '{name}'. {choices(name, named)}")
    return named[name]
