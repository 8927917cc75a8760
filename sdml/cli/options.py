"""Options that several commands take."""

from contextlib import suppress

import click

lazy from sdml.sources.records.values import host


def _host(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    with suppress(ValueError):
        if "." in value:
            return host(value)
    raise click.BadParameter("give the site's host name, such as superuser.com.")


site_option = click.option("--site", metavar="HOST", callback=_host, help="For posts that name no site.")
