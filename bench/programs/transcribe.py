"""transcribe.py FOLDER: Whisper under Optimum makes 40 tokens for each of four clips."""

import sys
from typing import Any

import numpy as np  # first, for the reason in tests/conftest.py
import own_timer
from optimum.onnxruntime import ORTModelForSpeechSeq2Seq
from transformers import AutoFeatureExtractor

own_timer.time_each_run()
model = ORTModelForSpeechSeq2Seq.from_pretrained(sys.argv[1], use_io_binding=False)
extractors: Any = AutoFeatureExtractor
extract = extractors.from_pretrained(sys.argv[1])
for clip in np.random.default_rng(0).standard_normal((4, 160_000), np.float32):
    features = extract(clip, sampling_rate=16_000, return_tensors="pt").input_features
    print(model.generate(features, language="en", min_new_tokens=40, max_new_tokens=40).tolist())
