"""The places that identify nobody: states, countries and larger."""

import re
from functools import cache

from preceptor.core.lexicon import word_set

WITH_STATES = ("US", "CA", "AU")
# Names that are not in ISO's lists, as `_plain` spells them.
OTHERS = word_set(
    """africa america americas antarctica arctic asia atlantic britain caribbean england europe greatbritain
    holland ireland korea latinamerica mediterranean middleeast midwest newengland pacific russia scandinavia
    scotland subsaharanafrica turkey uk wales czechrepublic earth"""
)
# Each of these is also a large city.
CITIES_TOO = word_set("newyork washington victoria quebec")
_DIRECTION = re.compile(r"^(?:the|(?:north|south|east|west)+(?:ern)?|central|rural)")


def is_state_or_larger(name: str) -> bool:
    plain = _plain(name)
    return not _regions().isdisjoint((plain, _DIRECTION.sub("", plain)))


def is_state_code(code: str) -> bool:
    return code in _state_codes()


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@cache
def _regions() -> frozenset[str]:
    import pycountry

    fields = ("name", "common_name", "official_name")
    names = {
        getattr(country, field, "").partition(",")[0] for country in pycountry.countries for field in fields
    }
    names |= {state.name for code in WITH_STATES for state in pycountry.subdivisions.get(country_code=code)}
    return (OTHERS | set(map(_plain, names)) | {"us", "usa"}) - CITIES_TOO - {""}


@cache
def _state_codes() -> frozenset[str]:
    import pycountry

    return frozenset(
        state.code[3:] for code in WITH_STATES for state in pycountry.subdivisions.get(country_code=code)
    )
