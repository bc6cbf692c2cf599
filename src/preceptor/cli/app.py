"""The list of commands. Each one's module is imported only when it is used, so that --help is instant."""

from cyclopts import App, Parameter

from preceptor import __version__
from preceptor.train.methods import METHODS

# Name, function, what it does, and an example. The training methods come between the two lists.
PREPARING = (
    (
        "run",
        "recipes:run",
        "Run a recipe: split, fine-tune, build pairs, align, compare and report.",
        "run tune --data messages.xlsx --prompt Message --answer Reply --group PatientID",
    ),
    ("data", "data:inspect", "Show what was read, as what, and what was skipped.", "data messages.xlsx"),
    (
        "curate",
        "data:curate",
        "Turn documents or instruction data into a clean corpus.",
        "curate guidelines/ notes.jsonl.gz --out corpus --against pubmedqa --scrub",
    ),
)
USING = (
    (
        "pairs",
        "recipes:pairs",
        "Pair the data's answers with the model's own, or its best samples with its worst.",
        "pairs held_out.xlsx --model runs/sft --out pairs.jsonl",
    ),
    (
        "generate",
        "examining:generate",
        "Answer a sheet of questions, and give it back with the answers.",
        "generate next-week.xlsx --model runs/tune --out routed.xlsx",
    ),
    (
        "eval",
        "examining:evaluate",
        "Examine models on exams, open-ended questions or text, and compare them.",
        "eval pubmedqa medqa medmcqa --model BASE --model runs/dpo --out exam",
    ),
    (
        "score",
        "examining:score",
        "Judge answers that were written elsewhere.",
        "score answers.csv --prediction Draft",
    ),
    ("compare", "examining:compare", "Compare evaluations that were run separately.", "compare exam1 exam2"),
    ("audit", "examining:audit", "Find out whether a model recites its training records.", "audit runs/tune"),
    ("report", "examining:report", "Write a run's report.html from its stored results.", "report runs/dpo"),
    (
        "card",
        "examining:card",
        "Write one page about a model for a governance committee.",
        "card runs/tune --out card.html",
    ),
    ("triage", "triage:app", "Steer triage decisions to stated values, and measure how well that works.", ""),
    ("study", "study:app", "Let clinicians compare two models blind, in a browser.", ""),
    ("serve", "serving:serve", "Serve a model through the OpenAI API.", "serve runs/tune --port 8000"),
    ("chat", "serving:chat", "Talk to a model in the terminal.", "chat runs/tune"),
    (
        "export",
        "serving:export",
        "Write a merged Hugging Face folder, with a model card and an Ollama Modelfile.",
        "export runs/tune --out triage-nurse --ollama triage-nurse --quantize q8_0",
    ),
    (
        "ui",
        "serving:ui",
        "Train, apply, study and export a model in a browser, and try the triage console.",
        "ui runs",
    ),
)


def listed_commands() -> list[tuple[str, str, str, str]]:
    training = [
        (each.name, f"methods:{each.name}", each.summary, each.usage and f"{each.name} {each.usage}")
        for each in METHODS
    ]
    return [*PREPARING, *training, *USING]


def new_app() -> App:
    app = App(
        name="preceptor",
        help="Fine-tune, align and examine open language models on your own medical data.",
        help_epilogue="Every command takes --json: one JSON object on stdout, progress on stderr.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative=(), consume_multiple=False),
    )
    for position, (name, function, summary, example) in enumerate(listed_commands()):
        described = f"{summary}\n\npreceptor {example}" if example else summary
        app.command(f"preceptor.cli.{function}", name=name, help=described, sort_key=position)
    return app
