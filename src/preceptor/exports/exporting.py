"""`export`: a model leaves only after an audit, whose finding goes on its card."""

from collections import Counter
from pathlib import Path

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.summaries import Export
from preceptor.data.records import counted
from preceptor.exports.settings import ExportSettings
from preceptor.model.source import find_local_model
from preceptor.privacy.audit import audit
from preceptor.privacy.history import History
from preceptor.privacy.settings import AuditSettings


def export(run: str | Path, out: Path | None, settings: ExportSettings) -> Export:
    source = find_local_model(run)
    history, place = History(source.history), Path(run).expanduser()
    beside = place.resolve() if place.exists() else Path(place.name)

    def audited() -> list[str]:
        if settings.skip_audit or not (source.run or history.is_recorded or settings.data):
            return ["It was not audited for reciting its training records."]
        try:
            summary = audit(run, None, AuditSettings(data=settings.data), not settings.allow_untested)
        except UsageError as error:
            raise UsageError(f"{error} To export without an audit, add --skip-audit.") from None
        finding = summary.audit
        if finding.with_identifiers and not settings.allow_identifiers:
            kinds = Counter(each.kind for record in finding.records for each in record.identifiers)
            raise PreceptorError(
                f"Nothing was exported: the model recites identifiers from {finding.with_identifiers} of "
                f"its training records ({counted(kinds)}). `preceptor audit {run}` shows them. Train again "
                "with --scrub or, if they may be shared, add --allow-identifiers."
            )
        return summary.findings()

    from preceptor.exports.folder import write_export

    out = out or beside.with_name(f"{beside.name}-export")
    summary = write_export(source, out, settings, audited)
    history.keep_for(out)
    return summary
