"""Downloads and exports the real models of the full tests and the benchmarks.

real_models.py FOLDER [NAME...] leaves FOLDER/NAME/model.onnx for each, or a whole export in FOLDER/NAME. It
skips those that are there.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def download(repository, file):
    def make(target):
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(repository, file), target)

    return make


def export_with_optimum(repository, task, file="model.onnx"):
    def make(target):
        from optimum.exporters.onnx import main_export

        with tempfile.TemporaryDirectory() as scratch:
            main_export(repository, scratch, task=task, do_validation=False)
            shutil.copyfile(Path(scratch, file), target)

    return make


def folder_from_optimum(repository, task):
    def make(target):
        from optimum.exporters.onnx import main_export

        main_export(repository, target.parent, task=task, do_validation=False)

    return make


def folder_from_genai(repository, precision, *options):
    def make(target):
        # The builder needs transformers 5, and Optimum needs 4.
        packages = target.parents[2] / "runtimes/genai-builder"
        if not packages.exists():
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", packages]
            subprocess.run([*install, "--no-deps", "onnxruntime-genai", "onnx-ir"], check=True)
            subprocess.run([*install, "transformers>=5"], check=True)
        env = {"PYTHONPATH": str(packages), "LD_LIBRARY_PATH": sys.prefix + "/lib", "USE_HUB_KERNELS": "0"}
        with tempfile.TemporaryDirectory() as cache:
            words = ["-m", repository, "-o", target.parent, "-p", precision, "-e", "cpu", "-c", cache]
            builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
            subprocess.run(
                [*builder, *words, "--extra_options", "hf_token=false", *options],
                env=os.environ | env,
                check=True,
            )

    return make


def export_with_timm(name, pretrained=True, dynamo=False):
    def make(target):
        import timm
        import torch

        torch.manual_seed(0)
        network = timm.create_model(name, pretrained=pretrained).eval()
        free = {} if dynamo else {"dynamic_axes": {"image": {0: "batch"}}}
        torch.onnx.export(
            network, (torch.rand(1, 3, 224, 224),), target, input_names=["image"], dynamo=dynamo, **free
        )

    return make


def quantise(source, static):
    def make(target):
        import numpy as np
        from onnxruntime import quantization

        class Images(quantization.CalibrationDataReader):
            def __init__(self):
                self.images = iter(np.random.default_rng(0).random((4, 1, 3, 224, 224), np.float32))

            def get_next(self):
                image = next(self.images, None)
                return None if image is None else {"image": image}

        original = ensure(target.parent.parent, source)
        if static:
            quantization.quantize_static(
                original, target, Images(), activation_type=quantization.QuantType.QUInt8
            )
        else:
            quantization.quantize_dynamic(original, target, weight_type=quantization.QuantType.QUInt8)

    return make


MODELS = {
    "minilm": download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm-int8": download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "resnet18": export_with_timm("resnet18.a1_in1k"),
    "resnet18-dynamo": export_with_timm("resnet18.a1_in1k", dynamo=True),
    "resnet18-dynamic-int8": quantise("resnet18", static=False),
    "resnet18-static-int8": quantise("resnet18", static=True),
    "mobilenet": export_with_timm("mobilenetv3_small_100", pretrained=False),
    "resnet50": export_with_timm("resnet50.a1_in1k"),
    "distilbert": export_with_optimum(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "text-classification"
    ),
    "gpt2": export_with_optimum("openai-community/gpt2", "text-generation-with-past"),
    "vit": export_with_optimum("google/vit-base-patch16-224", "image-classification"),
    "whisper-encoder": export_with_optimum(
        "openai/whisper-tiny", "automatic-speech-recognition", "encoder_model.onnx"
    ),
    "whisper-decoder": export_with_optimum(
        "openai/whisper-tiny", "automatic-speech-recognition-with-past", "decoder_model_merged.onnx"
    ),
}


SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDERS = {
    "whisper": folder_from_optimum("openai/whisper-tiny", "automatic-speech-recognition-with-past"),
    "t5": folder_from_optimum("google-t5/t5-small", "text2text-generation-with-past"),
    "distilgpt2": folder_from_optimum("distilbert/distilgpt2", "text-generation-with-past"),
    "smollm-optimum": folder_from_optimum(SMOLLM, "text-generation-with-past"),
    "smollm-fp32": folder_from_genai(SMOLLM, "fp32"),
    "smollm-int4": folder_from_genai(SMOLLM, "int4"),
    "smollm-int4-pruned": folder_from_genai(SMOLLM, "int4", "prune_lm_head=true"),
}


def ensure(folder, name):
    model = Path(folder, name, "model.onnx").absolute()
    if not model.parent.exists():
        draft = Path(folder, name + ".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        (MODELS | FOLDERS)[name](draft.absolute() / "model.onnx")
        draft.rename(model.parent)
    return model.parent if name in FOLDERS else model


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        print(ensure(sys.argv[1], name))
