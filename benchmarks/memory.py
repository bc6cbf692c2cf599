"""Sets the estimate of `--dry-run` beside the peak resident size of the real command, on Linux.

PRECEPTOR_DATA=FOLDER python benchmarks/memory.py
"""

import json
import os
import subprocess
import sys
import tempfile

CASES = (
    ("135M", "sft pubmedqa --limit 16"),
    ("135M", "sft sample"),
    ("135M", "sft pubmedqa --limit 2 --full"),
    ("135M", "sft pubmedqa --limit 2 --quantize"),
    ("360M", "sft pubmedqa --limit 4"),
    ("1.7B", "sft pubmedqa --limit 2"),
)


def main() -> None:
    for size, flags in CASES:
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "preceptor", *flags.split(), "--out", out, "--json"]
            command += ["--model", f"HuggingFaceTB/SmolLM2-{size}-Instruct"]
            command += ["--validation", "0", "--max-steps", "2"]
            planned = subprocess.run([*command, "--dry-run"], capture_output=True, check=True)
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        estimated, measured = json.loads(planned.stdout)["peak_gib"], usage.ru_maxrss / 2**20
        print(
            f"{size} {flags}: estimated {estimated:.2f} GiB, "
            f"measured {measured:.2f} ({estimated / measured - 1:+.0%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
