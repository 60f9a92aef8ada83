"""The detectors of mood and of a request for a person: one logistic regression each."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from bot.language.detectors.features import Features, Topic, as_embedded, features
from knowledge.models.embedding import Vectors, load_embedder

Name = Literal["person", "upset", "angry"]

FOLDER = Path(__file__).with_name("fitted")
TOPICS: dict[Name, Topic] = {"person": "person", "upset": "mood", "angry": "mood"}


@dataclass(frozen=True)
class Detector:
    topic: Topic
    bias: float
    embedding: Vectors
    weights: Features

    def score(self, text: str) -> float:
        """From 0 to 1."""
        meaning = load_embedder().embed_one(as_embedded(text))
        log_odds = self.bias + float(self.embedding @ meaning) + self.word_score(text)
        return 1 / (1 + math.exp(-log_odds))

    def word_score(self, text: str) -> float:
        """What the words alone add to the log odds: a cheap way to choose what is worth embedding."""
        return sum(self.weights.get(name, 0.0) * size for name, size in features(text, self.topic).items())


@cache
def detector(name: Name) -> Detector:
    stored = json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    embedding = np.array(stored["embedding"], dtype=np.float32)
    return Detector(TOPICS[name], stored["bias"], embedding, stored["weights"])
