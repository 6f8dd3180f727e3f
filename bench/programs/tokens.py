"""tokens.py FOLDER NEW ID...: onnxruntime-genai's greedy loop, three times after one to warm up.

It prints the new tokens and its times as JSON. With OWN_PROFILER, ORT writes a trace with that prefix.
"""

import json
import os
import statistics
import sys
import time

import onnxruntime_genai as genai

config, count, prompt = genai.Config(sys.argv[1]), int(sys.argv[2]), list(map(int, sys.argv[3:]))
if "OWN_PROFILER" in os.environ:
    config.overlay(
        json.dumps(
            {"model": {"decoder": {"session_options": {"enable_profiling": os.environ["OWN_PROFILER"]}}}}
        )
    )
model = genai.Model(config)
firsts, rates = [], []
for _ in range(4):
    settings = genai.GeneratorParams(model)
    settings.set_search_options(max_length=len(prompt) + count)
    generator = genai.Generator(model, settings)
    start = time.perf_counter()
    generator.append_tokens(prompt)
    times = []
    while not generator.is_done():
        generator.generate_next_token()
        times.append(time.perf_counter())
    firsts.append(1e6 * (times[0] - start))
    rates.append((len(times) - 1) / (times[-1] - times[0]))
tokens = generator.get_sequence(0)[len(prompt) :].tolist()
print(
    json.dumps(
        {"tokens": tokens, "first_us": statistics.median(firsts[1:]), "rate": statistics.median(rates[1:])}
    )
)
del generator, model
