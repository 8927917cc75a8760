"""`sdml lists`: showing the lists, and moving whole lists in and out."""

import json
from pathlib import Path

import click

from sdml.cli.context import App
from sdml.text.printable import printable
lazy from sdml.lists.exchange import exported
lazy from sdml.review.lists import updates
lazy from sdml.review.lists.updates import ListUpdate, import_lists
lazy from sdml.review.operators.terminal import at_terminal
lazy from sdml.review.wording import iso_time
lazy from sdml.sources.list_files import read_paths
lazy from sdml.store.current_lists import CurrentLists
lazy from sdml.store.state.lists import listings
lazy from sdml.store.state.lists.listings import Listing


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND] [ARGS]...")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option("--all", "imported", is_flag=True, help="Also the entries from SmokeDetector.")
@click.pass_context
def lists(ctx: click.Context, as_json: bool, imported: bool) -> None:
    """Show your block, watch and allow entries, or import, sync or export lists."""
    if ctx.invoked_subcommand:
        return
    app: App = ctx.obj
    CurrentLists(app.storage, app.settings.model).settled()
    with app.storage.state.read() as connection:
        shown = listings.search(connection) if imported else list(listings.own(connection))
        sizes = listings.sizes(connection)
    click.echo("".join(f"{(_as_json if as_json else _as_text)(listing)}\n" for listing in shown), nl=False)
    if not sizes:
        click.echo(
            "The lists are empty. Add to them with 'sdml block', 'watch', 'allow' or 'lists sync'.", err=True
        )
    elif others := 0 if imported else sum(sizes.values()) - len(shown):
        click.echo(f"There are also {others:,} entries from SmokeDetector, which --all shows.", err=True)


@lists.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.pass_obj
def import_(app: App, paths: tuple[Path, ...]) -> None:
    """Load SmokeDetector's list files, a folder of them, or what 'lists export' wrote.

    SmokeDetector's files are told by their names, and each takes the place of that list as it was.
    Every line that is not loaded is named, with the reason.

    \b
    Example:
      sdml lists import ~/SmokeDetector
    """
    _report(app, import_lists(app.storage.state, read_paths(paths), at_terminal(app.storage.state).name))


@lists.command()
@click.option("--off", is_flag=True, help="Stop the nightly sync, and remove SmokeDetector's entries.")
@click.pass_obj
def sync(app: App, off: bool) -> None:
    """Fetch SmokeDetector's current lists, now and then every night while the daemon runs.

    They come from 'smokedetector.lists_url'. If any download fails, nothing changes.
    """
    if off:
        removed = updates.drop_imported(app.storage.state)
        click.echo(f"The nightly sync is off. Entries from SmokeDetector removed: {removed:,}.")
    else:
        _report(app, updates.sync(app.storage.state, app.settings.smokedetector))
        click.echo("From now on 'sdml run' repeats this once a day.")


@lists.command()
@click.pass_obj
def export(app: App) -> None:
    """Write your own entries to stdout, as 'lists import' reads them.

    \b
    Example:
      sdml lists export > entries.jsonl
    """
    with app.storage.state.read() as connection:
        lines = [f"{exported(each.entry, each.who, each.at)}\n" for each in listings.own(connection)]
    click.echo("".join(lines).encode(), nl=False)


def _report(app: App, updates: list[ListUpdate]) -> None:
    for name, file, removed in updates:
        if not file:
            click.echo(printable(f"{name}: not loaded, as it is a DNS or ASN list."))
            continue
        total = len(file.lines) + len(file.skipped) + file.remarks
        click.echo(
            f"{printable(name)}: {total:,} lines: {len(file.lines):,} loaded, {len(file.skipped):,} skipped, "
            f"{file.remarks:,} blank or comments. "
            f"Entries: {len(file.new):,} new, {len(removed):,} gone."
        )
        for number, reason, text in file.skipped:
            click.echo(printable(f"  line {number} skipped: {reason}: {text[:100]}"))
    if any(not file or file.source for _, file, _ in updates):
        click.echo(
            "SmokeDetector's DNS and ASN lists (the .yml files) are out of scope: sdml looks up no hosts."
        )
    # The next command that scores would otherwise have to count the new entries' hits first.
    CurrentLists(app.storage, app.settings.model).settled()


def _as_text(listing: Listing) -> str:
    entry, (spam, ham) = listing.entry, listing.hits
    facts = [listing.who, iso_time(listing.at), f"hit {spam:,} spam and {ham:,} ham"]
    facts += ["switched off"] * listing.muted + ["cut off for taking too long"] * bool(listing.cut_offs)
    where = f" on {entry.site}" * bool(entry.site)
    return printable(
        f"{entry.source or entry.action} {entry.kind:6} {entry.value}{where}  ({', '.join(facts)})"
    )


def _as_json(listing: Listing) -> str:
    entry = listing.entry
    return json.dumps(
        {"kind": entry.kind, "value": entry.value, "action": entry.action, "site": entry.site or None}
        | {"who": listing.who, "at": iso_time(listing.at), **listing.hits._asdict()}
        | {"source": entry.source or None, "muted": listing.muted, "cut_offs": listing.cut_offs}
    )
