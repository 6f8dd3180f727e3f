"""sherpa.py FOLDER: sherpa-onnx reads out the letters of twelve sentences with a Piper voice, through ORT's C++ API."""

import sys

import own_timer
import sherpa_onnx as sherpa

folder = sys.argv[1]
vits = sherpa.OfflineTtsVitsModelConfig(model=f"{folder}/voice.onnx", tokens=f"{folder}/tokens.txt")
voice = sherpa.OfflineTts(sherpa.OfflineTtsConfig(sherpa.OfflineTtsModelConfig(vits=vits, num_threads=2)))
for mills in range(12):
    sentence = "the river ran past " + "another old mill, " * (mills % 4) + "and turned north."
    settings = sherpa.GenerationConfig()
    settings.phoneme_codepoints = [[ord(letter) for letter in sentence]]
    with own_timer.timed():
        voice.generate(sentence, settings)
