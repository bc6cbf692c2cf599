"""Runs commands, sent as JSON lines, in forks of one warm process, and breaks them at a chosen write."""

import gc
import importlib
import json
import os
import resource
import signal
import sys

WARM = (
    "preceptor.train.fitting",
    "preceptor.train.pretraining",
    "preceptor.recipes.runner",
    "preceptor.curate.executors",
    "preceptor.model.encoders",
    "transformers.models.llama.modeling_llama",
    "matplotlib.figure",
    "scipy.special",
    "transformers.models.bert.modeling_bert",
    "rouge_score.rouge_scorer",
    "bitsandbytes",
    "scipy.optimize",
)


def child(request, report):
    from preceptor.cli.main import main

    writes = 0

    def count(event, details):
        nonlocal writes
        is_write = event in ("os.rename", "os.remove", "os.mkdir") or (
            event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        )
        if is_write and not isinstance(details[0], int):
            writes += 1
            if writes == request.get("at"):
                # The signal comes a moment later, so that it can land inside the write or just after it.
                signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), request["signal"]))
                signal.setitimer(signal.ITIMER_REAL, request["after"])

    os.chdir(request["folder"])
    os.environ.update(XDG_CACHE_HOME=f"{request['folder']}/cache", TMPDIR=request["folder"])
    if "largest_file" in request:
        resource.setrlimit(resource.RLIMIT_FSIZE, (request["largest_file"], request["largest_file"]))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    os.dup2(report, 1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.addaudithook(count)
    try:
        code = main([*request["command"], "--json"])
    except BaseException as error:
        code = 99
        print(json.dumps({"error": repr(error)}))
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(writes, flush=True)
    os._exit(code)


def serve():
    for name in WARM:
        importlib.import_module(name)
    importlib.import_module("torch").set_num_threads(1)
    gc.freeze()
    for line in sys.stdin:
        running = []
        for request in json.loads(line):
            reading, writing = os.pipe()
            if not (process := os.fork()):
                child(request, writing)
            os.close(writing)
            running.append((process, reading))
        outcomes = []
        for process, reading in running:
            with os.fdopen(reading) as stream:
                printed = stream.read().splitlines()
            code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
            outcomes.append({"code": code, "printed": printed})
        print(json.dumps(outcomes), flush=True)


if __name__ == "__main__":
    serve()
