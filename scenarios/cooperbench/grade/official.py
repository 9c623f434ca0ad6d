"""Calls CooperBench's test_solo for the request on standard input, on an image named by its id."""

import contextlib
import hashlib
import json
import sys
from pathlib import Path

import docker
from cooperbench.eval import sandbox


def main() -> None:
    request = json.load(sys.stdin)
    evaluator: str = hashlib.sha256(Path(sandbox.__file__).read_bytes()).hexdigest()
    if request["evaluator"] not in ("", evaluator):
        sys.exit(f"{sandbox.__file__} is not the evaluator that the manifest pins")
    tag: str = sandbox.get_image_name(request["folder"], request["task"])
    try:
        image: str = docker.from_env().images.get(request["image"] or tag).id
    except docker.errors.ImageNotFound:
        sys.exit(f"the image {request['image'] or tag} is missing; run `docker pull {tag}`")
    sandbox.get_image_name = lambda _folder, _task: image  # a tag can move
    with contextlib.redirect_stdout(sys.stderr):
        result = sandbox.test_solo(
            request["folder"],
            request["task"],
            *request["features"],
            patch=request["patch"],
            timeout=request["timeout_s"],
            backend="docker",
            dataset_dir=request["dataset"],
        )
    if result["error"]:
        sys.exit(result["error"])
    features = [result["feature1"], result["feature2"]]
    json.dump(
        {
            "evaluator": evaluator,
            "image": image,
            "passed": [feature["passed"] for feature in features],
            "output": [feature["test_output"] for feature in features],
        },
        sys.stdout,
    )


main()
