"""voice.py VOICE.onnx: Piper speaks twelve sentences."""

import sys

import own_timer
from piper import PiperVoice

own_timer.time_each_run()
voice = PiperVoice.load(sys.argv[1])
for mills in range(12):
    sentence = "The river ran past " + "another old mill, " * (mills % 4) + "and turned north."
    for _ in voice.synthesize(sentence):
        pass
