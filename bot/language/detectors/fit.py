"""Refit the detectors after changing their examples, cues or spelling:

python -m bot.language.detectors.fit
"""

import hashlib
import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bot.language.detectors import svm
from bot.language.detectors.features import Features, features
from bot.language.detectors.weights import FOLDER, TOPICS, Name
from business.text import languages
from knowledge.models.embedding import MULTILINGUAL, Vectors

LOGISTIC_C = 30.0  # inverse strength of regularisation
SMALLEST_WEIGHT = 0.05

# Which files of examples say yes, and which say no. The others teach that detector nothing.
CLASSES: dict[Name, tuple[list[str], list[str]]] = {
    "person": (["person", "angry_person"], ["calm", "frustrated", "angry", "urgent"]),
    "upset": (["frustrated", "angry", "angry_person"], ["calm", "person", "urgent"]),
    "angry": (["angry", "angry_person"], ["calm", "person", "urgent", "frustrated"]),
}

SVM_C = 2.0
LETTERS_SHARE = 0.4  # of spelling in how alike two texts are, beside 1 for meaning
RUN_ON_SHARES = dict.fromkeys(("urgent", "danger", "stop"), 0.2)
RUN_ON_SHARES |= dict.fromkeys(("not_urgent", "not_stop", "ordinary"), 0.15)
_ORDINARY = ["calm", "ordinary", "person", "frustrated", "not_urgent", "not_stop"]
SVM_CLASSES: dict[svm.Label, tuple[list[str], list[str]]] = {
    "danger": (["urgent", "danger"], [*_ORDINARY, "angry", "stop", "urgent_line", "urgent_care"]),
    "urgent_care": (["urgent_care"], [*_ORDINARY, "angry", "stop", "urgent_line"]),
    "urgent_line": (["urgent_line"], [*_ORDINARY, "angry", "stop"]),
    "stop": (["stop"], [*_ORDINARY, "angry", "urgent", "danger", "urgent_line"]),
    "clinic": (["clinic_trade"], ["other_trade"]),
}


@dataclass(frozen=True)
class Example:
    language: str
    label: str
    text: str


def read_examples(folder: Path = languages.FOLDER) -> list[Example]:
    """Read each LABEL.txt under the folder's languages.

    A file holds one message a line, with \\n for a line break and "# " before a comment.
    """
    return [
        Example(path.relative_to(folder).parts[0], path.stem, line.replace("\\n", "\n"))
        for path in sorted(folder.rglob("*.txt"))
        for line in path.read_text("utf-8").splitlines()
        if line.strip() and not line.startswith("# ")
    ]


def fingerprint(name: Name) -> str:
    """A hash of everything that the detector's weights were fitted on."""
    rows = [(text, yes, sorted(_rounded(found).items())) for text, yes, found in _training_rows(name)]
    return hashlib.sha256(json.dumps([MULTILINGUAL, LOGISTIC_C, rows]).encode()).hexdigest()


def fit(name: Name, vectors: dict[str, Vectors]) -> dict[str, Any]:
    from scipy.sparse import csr_matrix, hstack
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, answers, rows = zip(*_training_rows(name), strict=True)
    seen = Counter(feature for row in rows for feature in row)
    columns = DictVectorizer()
    # A pair of words that was seen once only helps to learn that example by heart.
    sparse = columns.fit_transform({f: row[f] for f in row if " " not in f or seen[f] > 1} for row in rows)
    dense = csr_matrix([vectors[text] for text in texts])
    model = LogisticRegression(C=LOGISTIC_C, max_iter=1000)
    fitted = model.fit(hstack([dense, sparse]).tocsr(), answers).coef_[0].tolist()
    width = dense.shape[1]
    weights = zip(columns.feature_names_, fitted[width:], strict=True)
    return {
        "fingerprint": fingerprint(name),
        "bias": round(float(model.intercept_[0]), 3),
        "embedding": [round(weight, 3) for weight in fitted[:width]],
        "weights": _rounded({feature: w for feature, w in weights if abs(w) >= SMALLEST_WEIGHT}),
    }


def run_on(examples: list[Example]) -> list[Example]:
    """Some examples again, each run together with an ordinary message, as when nobody types a full stop."""
    fillers: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        if example.label == "calm" and 3 <= len(example.text.split()) <= 9:
            fillers[example.language].append(example.text)
    joined = []
    for example in examples:
        chance = random.Random(example.text)
        length, share = len(example.text.split()), RUN_ON_SHARES.get(example.label, 0)
        # The shortest emergencies drown most easily, so they all get company, twice.
        is_short_emergency = example.label in ("urgent", "danger") and length <= 5
        copies = 2 if is_short_emergency else int(chance.random() < share and length <= 9)
        for _ in range(copies):
            halves = chance.sample([example.text, chance.choice(fillers[example.language])], 2)
            joined.append(replace(example, text=" ".join(half.strip("¿?.!") for half in halves)))
    return joined


def svm_examples() -> list[Example]:
    examples = read_examples()
    return examples + run_on(examples)


def svm_fingerprint() -> str:
    rows = [(example.label, example.text) for example in svm_examples()]
    design = [svm.ENCODERS, svm.BUCKETS, SVM_C, LETTERS_SHARE, SVM_CLASSES]
    return hashlib.sha256(json.dumps([design, rows]).encode()).hexdigest()


def fit_svms(examples: list[Example], embeddings: Vectors) -> dict[str, Any]:
    """Fit a machine for each label. They share their support vectors, with a row of coefficients each."""
    from scipy.sparse import lil_matrix
    from sklearn.svm import SVC

    runs = [svm.letter_runs(example.text) for example in examples]
    counts = np.bincount([bucket for buckets in runs for bucket in buckets], minlength=svm.BUCKETS)
    rarity = (np.log((1 + len(runs)) / (1 + counts)) + 1).astype(np.float32)
    letters = lil_matrix((len(runs), svm.BUCKETS), dtype=np.float32)
    for row, buckets in enumerate(runs):
        letters[row, buckets] = svm.weighted(buckets, rarity)
    letters = letters.tocsr()
    centre = embeddings.mean(axis=0)
    stored = np.round(svm.centred(embeddings, centre) / svm.QUANTUM).clip(-127, 127).astype(np.int8)
    rows = stored.astype(np.float32) * svm.QUANTUM
    likeness = svm.kernel(rows, rows) + LETTERS_SHARE * (letters @ letters.T).toarray()
    labels = np.array([example.label for example in examples])
    coefficients, biases = np.zeros((len(SVM_CLASSES), len(rows)), np.float32), []
    for own, (yes, no) in zip(coefficients, SVM_CLASSES.values(), strict=True):
        taught = np.flatnonzero(np.isin(labels, yes + no))
        model = SVC(C=SVM_C, kernel="precomputed")
        model.fit(likeness[np.ix_(taught, taught)], np.isin(labels[taught], yes))
        own[taught[model.support_]] = model.dual_coef_[0]
        biases.append(model.intercept_[0])
    used = coefficients.any(axis=0)
    return {
        "fingerprint": svm_fingerprint(),
        "labels": list(SVM_CLASSES),
        "centre": centre,
        "support": stored[used],
        "coefficients": coefficients[:, used],
        "rarity": rarity.astype(np.float16),
        "letter_weights": (LETTERS_SHARE * (letters.T @ coefficients.T).T).astype(np.float16),
        "biases": np.array(biases, np.float32),
    }


def main() -> None:
    examples = svm_examples()
    texts = [example.text for example in examples]
    embeddings = svm.embed(texts)
    np.savez_compressed(svm.FILE, **fit_svms(examples, embeddings))
    print(f"Wrote {svm.FILE}")
    vectors = dict(zip(texts, embeddings[:, svm.ENCODERS.index(MULTILINGUAL)], strict=True))
    for name in CLASSES:
        path = FOLDER / f"{name}.json"
        path.write_text(json.dumps(fit(name, vectors), separators=(",", ":")) + "\n", "utf-8")
        print(f"Wrote {path}")


def _training_rows(name: Name) -> list[tuple[str, bool, Features]]:
    yes, no = CLASSES[name]
    return [
        (example.text, example.label in yes, features(example.text, TOPICS[name]))
        for example in read_examples()
        if example.label in yes + no
    ]


def _rounded(values: Features) -> Features:
    return {name: round(value, 2) for name, value in values.items()}


if __name__ == "__main__":
    main()
