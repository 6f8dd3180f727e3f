"""Real inputs for the real models: the prose of Python's own help, and the photographs that scikit-image ships.

real_samples.py FOLDER NAME... leaves a folder of .npz files for each.
"""

import sys
from pathlib import Path

import numpy as np


def paragraphs():
    from pydoc_data.topics import topics

    blocks = {
        " ".join(block.split())
        for text in topics.values()
        for block in text.split("\n\n")
        if not block.startswith(" ")
    }
    prose = sorted(
        block for block in blocks if len(block) > 150 and sum(map(str.isalpha, block)) > 0.7 * len(block)
    )
    np.random.default_rng(0).shuffle(prose)
    return prose


def text(repository, count=48, batch=1, join=1, **options):
    def make():
        from transformers import AutoTokenizer

        tokenizer, prose = AutoTokenizer.from_pretrained(repository), paragraphs()
        texts = [" ".join(prose[at : at + join]) for at in range(0, count * batch * join, join)]
        for at in range(0, len(texts), batch):
            yield tokenizer(
                texts[at : at + batch],
                return_tensors="np",
                truncation=True,
                padding=True,
                max_length=128,
                **options,
            )

    return make


def photographs(name, count=48):
    def make():
        from skimage import data, transform

        photos = [
            data.astronaut(),
            data.chelsea(),
            data.coffee(),
            data.rocket(),
            data.stereo_motorcycle()[0],
            data.immunohistochemistry(),
        ]
        random = np.random.default_rng(0)
        for _ in range(count):
            photo = photos[random.integers(len(photos))]
            side = int(min(photo.shape[:2]) * random.uniform(0.6, 1))
            top, left = (random.integers(size - side + 1) for size in photo.shape[:2])
            crop = transform.resize(photo[top : top + side, left : left + side], (224, 224))
            yield {
                name: ((crop - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])
                .transpose(2, 0, 1)[None]
                .astype(np.float32)
            }

    return make


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SAMPLES = {
    "minilm": text(MINILM),
    "minilm-128": text(MINILM, 32, join=5),
    "minilm-padded": text(MINILM, 8, batch=16),
    "distilbert": text("distilbert/distilbert-base-uncased"),
    "image": photographs("image"),
    "pixel_values": photographs("pixel_values"),
}


def ensure_samples(folder, name):
    samples = Path(folder, "samples", name).absolute()
    if not samples.exists():
        draft = samples.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        for at, sample in enumerate(SAMPLES[name]()):
            np.savez(draft / f"{at}.npz", **sample)
        draft.rename(samples)
    return samples


if __name__ == "__main__":
    for name in sys.argv[2:]:
        print(ensure_samples(sys.argv[1], name))
