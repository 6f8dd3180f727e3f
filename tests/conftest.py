import os

# Official ORT builds hold an uploader, and the tests load them in this process too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
