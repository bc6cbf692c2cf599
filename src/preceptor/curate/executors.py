"""Running one phase of the pipeline on this machine, on Ray or on Slurm, and waiting for it."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from datatrove.executor import RayPipelineExecutor, SlurmPipelineExecutor

from preceptor.core.errors import PreceptorError, UsageError, first_line
from preceptor.core.files import cache_folder
from preceptor.core.progress import progress
from preceptor.curate.local import LocalExecutor, worker_pool
from preceptor.curate.plan import Plan
from preceptor.curate.settings import CurateSettings
from preceptor.curate.steps import Step


def run_phase(label: str, steps: Sequence[type[Step]], plan: Plan, pool: Executor | None) -> None:
    """Tasks that an earlier attempt finished are skipped."""
    logs = plan.work / steps[-1].__name__.lower()
    executor = _executor([step(plan) for step in steps], plan, logs)
    try:
        with _watching(label, logs / "completions", len(plan.tasks)):
            if isinstance(executor, LocalExecutor):
                executor.run_on(pool)
            else:
                executor.run()
    except subprocess.CalledProcessError as error:
        raise PreceptorError(f"Slurm failed ({first_line(error)}). Its logs are in {logs}.") from None
    if failed := executor.get_incomplete_ranks():
        raise PreceptorError(
            f"{len(failed)} of {len(plan.tasks)} tasks did not finish. Repeat the command to try them again, "
            "with --executor local to see why."
        )


@contextmanager
def connected(plan: Plan) -> Iterator[Executor | None]:
    """Ready for the phases. Gives the pool of local workers, if there is one."""
    settings, out = plan.settings, plan.out
    if settings.executor == "slurm" and not (settings.slurm_partition and shutil.which("sbatch")):
        raise UsageError("--executor slurm needs --slurm-partition, and a machine that has sbatch.")
    # datatrove writes these paths into a shell script as they are.
    if settings.executor == "slurm" and shlex.quote(str(out.absolute())) != str(out.absolute()):
        raise UsageError("With --executor slurm, the path of --out may hold no spaces or punctuation.")
    if settings.executor != "ray":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        # The name model uses every core by itself, and a copy for each worker would only cost memory.
        workers = min(settings.workers or (1 if settings.scrub else cores), len(plan.tasks))
        with worker_pool(workers if settings.executor == "local" else 1) as pool:
            yield pool
        return
    with tempfile.TemporaryDirectory() as home, _environment(_private_ray(Path(home), settings)):
        try:
            import ray
        except ImportError:
            raise UsageError("--executor ray needs Ray: pip install ray.") from None
        quiet = {"log_to_driver": False, "logging_level": "ERROR"}
        if settings.ray_address:
            ray.init(address=settings.ray_address, **quiet)
        else:
            ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
        try:
            yield None
        finally:
            ray.shutdown()


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _private_ray(home: Path, settings: CurateSettings) -> dict[str, str]:
    """Without a cluster file in its home, a starting Ray asks cloud metadata services where it is."""
    if settings.ray_address:
        return {"RAY_USAGE_STATS_ENABLED": "0"}
    from huggingface_hub.constants import HF_HOME

    (home / "ray_bootstrap_config.yaml").write_text("{}")
    off = dict.fromkeys(("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"), "0")
    return {"HOME": str(home), "HF_HOME": HF_HOME, "XDG_CACHE_HOME": str(cache_folder().parent), **off}


def _executor(pipeline: list[Step], plan: Plan, logs: Path) -> Any:
    settings = plan.settings
    common = {"pipeline": pipeline, "tasks": len(plan.tasks), "logging_dir": str(logs)}
    if settings.executor == "ray":
        return RayPipelineExecutor(**common, workers=settings.workers or -1)
    if settings.executor == "slurm":
        return SlurmPipelineExecutor(
            **common,
            workers=settings.workers or -1,
            partition=settings.slurm_partition,
            time=settings.slurm_time,
            job_name=f"preceptor-{logs.name}",
            mem_per_cpu_gb=4,
            qos="",
            env_command=f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"',
            sbatch_args={"wait": ""},
        )
    return LocalExecutor(**common, workers=1)


@contextmanager
def _watching(label: str, completions: Path, total: int) -> Iterator[None]:
    """Every executor marks a finished task with a file."""

    def finished() -> int:
        return len(list(completions.glob("*")))

    stop, before = threading.Event(), finished()
    with progress(label, total, before) as meter:

        def watch(shown: int = before) -> None:
            while shown < total:
                last = stop.wait(0.5)
                if (now := finished()) > shown:
                    meter.advance(now - shown)
                shown = total if last else now

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()
