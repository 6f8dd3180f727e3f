"""RapidOCR reads eight small pages."""

import numpy as np
import own_timer
from PIL import Image, ImageDraw, ImageFont
from rapidocr import RapidOCR

TEXT = "the river ran past seven old mills and turned north before it reached our quiet harbour"

own_timer.time_each_run()
reader = RapidOCR(params={"Global.log_level": "error"})
random = np.random.default_rng(0)
for _ in range(8):
    page = Image.new("RGB", (640, 360), "white")
    for line in range(6):
        text = " ".join(random.choice(TEXT.split(), random.integers(3, 8)))
        ImageDraw.Draw(page).text((20, 20 + 55 * line), text, "black", ImageFont.load_default(26))
    print(*reader(np.asarray(page)).txts, sep="\n")
