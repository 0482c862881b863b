"""A project's files that have left the sandbox, though none of its code deleted them."""

from __future__ import annotations

from ..notices import Notice
from ..storage.project_file import ProjectRecord
from .changes import visible
from .mirror import Mirror


def withdrawn(files: int) -> Notice:
    count = "1 file" if files == 1 else f"{files:,} files"
    text = (
        f"The checkpoint had {count} of a project, which this sandbox doesn't get, since it has "
        "no project. Give it that folder as its project."
    )
    return Notice("project_withdrawn", text)


def forget(mirror: Mirror, record: ProjectRecord) -> None:
    """Files that the host or the engine took away are copied again, and never read as deleted."""
    is_empty = not any(state.kind == "file" for state in mirror.seen.values())
    if not mirror.complete or not (record.removing or is_empty):
        return
    absent = set(record.absent)
    vanished = [
        path for path in mirror.differing - mirror.seen.keys() - absent if mirror.is_followed(path)
    ]
    if not (record.removing or any(record.baseline[path].kind == "file" for path in vanished)):
        return
    if mirror.client.policy.project and not record.removing:
        text = "The sandbox's files had gone, so the project is copied in again."
        if lost := [visible(path[:200]) for path in record.unapplied if path not in absent]:
            more = f" and {len(lost) - 3:,} more" if len(lost) > 3 else ""
            text += f" The changes to these went with them: {', '.join(lost[:3])}{more}."
        mirror.client.backlog.add(Notice("project_copied_again", text))
    for path in vanished:
        mirror.settle(path, None)
    record.removing = False
