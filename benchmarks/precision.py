"""Shows what a number format does to three recipes, on a part of their data.

    PRECEPTOR_DATA=FOLDER python benchmarks/precision.py [RECIPE ...]

Each is fine-tuned and examined in fp32, and again in bf16. The model from bf16 is also examined in int8.
Every difference is from fp32, paired on the test rows.
"""

import argparse
import tempfile
from pathlib import Path

import yaml

import preceptor
from preceptor.recipes.recipe import bundled_recipes

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The metric, and the rows for training and for the test.
RECIPES = {
    "diseases": ("field_f1", 1200, 300),
    "sections": ("accuracy", 400, 200),
    "meqsum": ("rouge1_f1", 400, 200),
}


def shortened(name: str, folder: Path) -> Path:
    """The recipe's fine-tuning alone, for one epoch."""
    _, train, test = RECIPES[name]
    recipe = yaml.safe_load(bundled_recipes()[name].read_bytes())
    settings = recipe["stages"][0]["sft"] | {"epochs": 1, "validation": 0}
    settings.pop("validate_every", None)
    recipe |= {"model": MODEL, "split": {"train": train, "test": test}, "stages": [{"sft": settings}]}
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(recipe))
    return path


def measure(name: str, folder: Path) -> None:
    recipe, metric = shortened(name, folder), RECIPES[name][0]
    for precision in ("fp32", "bf16"):
        preceptor.run_recipe(recipe, folder / precision, overrides=[f"precision={precision}"])
    for precision, trained_in in (("fp32", "fp32"), ("bf16", "bf16"), ("int8", "bf16")):
        length = {"max_new_tokens": 64, "skip_facts": True} if name == "meqsum" else {}
        settings = preceptor.EvalSettings(precision=precision, **length)
        out, test = folder / f"in-{precision}", folder / "fp32" / "data" / "test.jsonl"
        results = preceptor.examine(test, {"tuned": folder / trained_in}, out, settings)["results"]
        found = next(row for row in results if row["metric"] == metric)
        line = f"{name}, {metric} of {found['n']} rows, {precision}: {found['value']:.3f}"
        if precision != "fp32":
            pairs = preceptor.compare([folder / "in-fp32", out])["comparisons"]
            own = next(row for row in pairs if row["metric"] == metric)
            line += f"; {own['difference']:+.3f} ({own['low']:.3f} to {own['high']:.3f})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipes", nargs="*", help=f"Any of {', '.join(RECIPES)}. Default: all.")
    for name in parser.parse_args().recipes or RECIPES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch))


if __name__ == "__main__":
    main()
