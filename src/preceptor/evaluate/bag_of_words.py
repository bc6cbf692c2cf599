"""A TF-IDF logistic regression: what can be had without a language model."""

from collections.abc import Sequence

from preceptor.core.files import digest
from preceptor.data.records import Chat
from preceptor.data.splits import related

FOLDS = 5
MOST_ROWS, MOST_FEATURES = 50_000, 100_000


def predicted(texts: Sequence[str], labels: Sequence[str], asked: Sequence[str]) -> list[str]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, labels = texts[:MOST_ROWS], labels[:MOST_ROWS]
    if len(set(labels)) < 2:
        return [labels[0]] * len(asked)
    # Any script's characters and a lone digit are words too.
    words = TfidfVectorizer(
        token_pattern=r"[\u3040-\u9fff]|\w+|[^\w\s]",
        ngram_range=(1, 2),
        sublinear_tf=True,
        max_features=MOST_FEATURES,
    )
    model = LogisticRegression(alpha=1 / 30, class_weight="balanced", max_iter=1000)
    model.fit(words.fit_transform(texts), labels)
    return list(map(str, model.predict(words.transform(asked))))


def cross_validated(chats: Sequence[Chat], labels: Sequence[str]) -> list[str] | None:
    """Each row's label from the other folds. None if too few rows are unrelated."""
    families = sorted(
        related(chats), key=lambda family: (labels[family[0]], digest(chats[family[0]].question))
    )
    if len(families) < 2 * FOLDS:
        return None
    found: dict[int, str] = {}
    for fold in range(FOLDS):
        held = sorted(index for family in families[fold::FOLDS] for index in family)
        rest = sorted(set(range(len(chats))) - set(held))
        texts, asked = ([chats[index].question for index in own] for own in (rest, held))
        found.update(zip(held, predicted(texts, [labels[index] for index in rest], asked), strict=True))
    return [found[index] for index in range(len(chats))]
