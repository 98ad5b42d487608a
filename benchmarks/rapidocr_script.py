"""RapidOCR's recogniser, under an interpreter of its own: a JSON list of paths in, of texts out."""

import json
import sys

from rapidocr import RapidOCR


def main():
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    recognise = RapidOCR(params=threads | {"Global.log_level": "error"})
    print("ready", flush=True)
    for line in sys.stdin:
        results = (recognise(path, use_det=False, use_cls=False) for path in json.loads(line))
        print(json.dumps([result.txts[0] for result in results]), flush=True)


if __name__ == "__main__":
    main()
