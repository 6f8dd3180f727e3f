"""chat.py FOLDER: onnxruntime-genai answers three prompts of 128 tokens with 128 more."""

import sys

import numpy as np
import onnxruntime_genai as genai
import own_timer

model = genai.Model(sys.argv[1])
for prompt in np.random.default_rng(0).integers(100, 1000, (3, 128), np.int32):
    settings = genai.GeneratorParams(model)
    settings.set_search_options(min_length=256, max_length=256)
    generator = genai.Generator(model, settings)
    with own_timer.timed():
        generator.append_tokens(prompt)
        while not generator.is_done():
            generator.generate_next_token()
    print(generator.get_sequence(0).tolist())
