"""Refit the detectors after changing their examples, cues or spelling:

python -m bot.language.detectors.fit
"""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.language.detectors.features import Features, as_embedded, features
from bot.language.detectors.weights import FOLDER, TOPICS, Name
from knowledge.embedding import MULTILINGUAL, Vectors, load_embedder

EXAMPLES = Path(__file__).with_name("examples")
LOOSENESS = 30.0  # scikit-learn's C
SMALLEST_WEIGHT = 0.05

# Which files of examples say yes, and which say no. The others teach that detector nothing.
LESSONS: dict[Name, tuple[list[str], list[str]]] = {
    "person": (["person", "angry_person"], ["calm", "frustrated", "angry", "urgent"]),
    "upset": (["frustrated", "angry", "angry_person"], ["calm", "person", "urgent"]),
    "angry": (["angry", "angry_person"], ["calm", "person", "urgent", "frustrated"]),
    "danger": (["urgent"], ["calm", "person", "frustrated", "angry"]),
}


@dataclass(frozen=True)
class Example:
    language: str
    label: str
    text: str


def read_examples(folder: Path = EXAMPLES) -> list[Example]:
    """LANGUAGE/LABEL.txt holds one message a line, with \\n for a line break and "# " before a comment."""
    return [
        Example(path.parent.name, path.stem, line.replace("\\n", "\n"))
        for path in sorted(folder.glob("*/*.txt"))
        for line in path.read_text("utf-8").splitlines()
        if line.strip() and not line.startswith("# ")
    ]


def fingerprint(name: Name) -> str:
    """Changes with anything that the detector's weights were fitted on."""
    rows = [(text, yes, sorted(_rounded(found).items())) for text, yes, found in _lesson(name)]
    return hashlib.sha256(json.dumps([MULTILINGUAL, LOOSENESS, rows]).encode()).hexdigest()


def fit(name: Name, vectors: dict[str, Vectors]) -> dict[str, Any]:
    from scipy.sparse import csr_matrix, hstack
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, answers, rows = zip(*_lesson(name), strict=True)
    seen = Counter(feature for row in rows for feature in row)
    columns = DictVectorizer()
    # A pair of words that was seen once only helps to learn that example by heart.
    sparse = columns.fit_transform({f: row[f] for f in row if " " not in f or seen[f] > 1} for row in rows)
    dense = csr_matrix([vectors[text] for text in texts])
    model = LogisticRegression(C=LOOSENESS, max_iter=1000)
    fitted = model.fit(hstack([dense, sparse]).tocsr(), answers).coef_[0].tolist()
    width = dense.shape[1]
    weights = zip(columns.feature_names_, fitted[width:], strict=True)
    return {
        "fingerprint": fingerprint(name),
        "bias": round(float(model.intercept_[0]), 3),
        "embedding": [round(weight, 3) for weight in fitted[:width]],
        "weights": _rounded({feature: w for feature, w in weights if abs(w) >= SMALLEST_WEIGHT}),
    }


def main() -> None:
    texts = [example.text for example in read_examples()]
    vectors = dict(zip(texts, load_embedder().embed([as_embedded(text) for text in texts]), strict=True))
    for name in LESSONS:
        path = FOLDER / f"{name}.json"
        path.write_text(json.dumps(fit(name, vectors), separators=(",", ":")) + "\n", "utf-8")
        print(f"Wrote {path}")


def _lesson(name: Name) -> list[tuple[str, bool, Features]]:
    yes, no = LESSONS[name]
    return [
        (example.text, example.label in yes, features(example.text, TOPICS[name]))
        for example in read_examples()
        if example.label in yes + no
    ]


def _rounded(values: Features) -> Features:
    return {name: round(value, 2) for name, value in values.items()}


if __name__ == "__main__":
    main()
