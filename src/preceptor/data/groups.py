"""Telling when two spellings name one patient. Wrongly joining two leaks nothing, so this errs that way."""

import re
import unicodedata

from preceptor.core.files import digest

_LABEL = re.compile(r"^(?:mrn|nhs|patient|pt|id|no|number)+(?=\d)")


def group_key(group: str | None) -> str:
    """One spelling for "P-007" and "p7", "943 076 0919" and "9430760919", or "Ng, Zoë" and "Zoe Ng"."""
    text = (group or "").casefold()
    if not text or (text.isascii() and text.isdecimal()):
        return text.lstrip("0") or text[:1]
    text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    text = re.sub(r"[.,]0{1,2}$", "", text.strip())
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", text))
    joined = "".join(words if re.search(r"\d", text) else sorted(words))
    return re.sub(r"(?<!\d)0+(?=\d)", "", _LABEL.sub("", joined))


def pseudonym(group: str) -> str:
    """Keeps a name out of sight in outputs. It is no protection against someone who tries names."""
    is_one = len(group) == 16 and re.fullmatch(r"[0-9a-f]+", group) and not group.isdecimal()
    return group if is_one else digest(group_key(group))[:16]
