"""The `sdml` command. Its modules import lazily, so that a subcommand starts with only what it needs."""

import atexit
import gc
import os
from pathlib import Path
from typing import Any

import click

from sdml import __version__
from sdml.cli import data, live, model, review
from sdml.cli.connect import connect
from sdml.cli.context import App
from sdml.cli.operators import operators
from sdml.cli.score import score
from sdml.errors import SdmlError
from sdml.text.printable import printable


class Sdml(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SdmlError, OSError) as error:
            lines = str(error).splitlines()
            raise click.ClickException("\n".join(map(printable, lines))) from None


@click.group(cls=Sdml, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="SDML_CONFIG",
    help="Settings file. By default, config.toml in your configuration folder, if it is there.",
)
@click.version_option(__version__)
@click.pass_context
def cli(ctx: click.Context, config: Path | None) -> None:
    """Find spam on the Stack Exchange network as it is posted.

    Start with 'sdml demo', which needs no network, or 'sdml run'.
    """
    ctx.obj = App(config)
    ctx.call_on_close(ctx.obj.close)


for command in (*live.COMMANDS, *data.COMMANDS, *model.COMMANDS, *review.COMMANDS, connect, operators, score):
    cli.add_command(command)


def main() -> None:
    # Imports and batches make many objects and few cycles. Collecting less often, and not at exit,
    # takes a fifth off a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # sdml spreads work over processes itself, and BLAS's idle threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cli(prog_name="sdml")
