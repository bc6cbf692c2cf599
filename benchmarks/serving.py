"""Tokens per second from `preceptor serve`, for one client and for eight at once, through the openai client.

python benchmarks/serving.py
"""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import openai

TOPICS = ("asthma", "gout", "migraine", "anaemia", "eczema", "angina", "shingles", "diabetes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options = parser.parse_args()
    command = [sys.executable, "-m", "preceptor", "serve", options.model, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        served = json.loads(server.stdout.readline())
        client = openai.OpenAI(base_url=served["url"], api_key="none")

        def ask(topic: str, tokens: int = 64) -> int:
            question = [{"role": "user", "content": f"Explain {topic} to a patient, in detail."}]
            reply = client.chat.completions.create(
                model=served["model"], messages=question, max_tokens=tokens
            )
            return reply.usage.completion_tokens

        try:
            ask("fever", 4)
            rates = {}
            for clients in (1, 8):
                started = time.perf_counter()
                with ThreadPoolExecutor(clients) as pool:
                    rates[clients] = sum(pool.map(ask, TOPICS)) / (time.perf_counter() - started)
        finally:
            server.terminate()
    print(f"One client: {rates[1]:.1f} tokens/s. Eight: {rates[8]:.1f}, which is {rates[8] / rates[1]:.2f}x.")


if __name__ == "__main__":
    main()
