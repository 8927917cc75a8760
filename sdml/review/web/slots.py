"""Places on the pages that other parts of sdml fill, by putting a template in `templates/slots/NAME/`.

- `post`: under a post's clues, with `item`, `post` and `score`.
- `facts`: among a row's badges, with `item`.
- `actions`: among the keys at the foot of the queue and of a post's page.
- `dashboard`: after the tiles, with `period` and `figures`.
"""

from functools import cache

from flask import current_app
from jinja2 import Environment


def slot(name: str) -> list[str]:
    """The templates for a page to include."""
    return _templates(current_app.jinja_env, f"slots/{name}/")


@cache
def _templates(environment: Environment, folder: str) -> list[str]:
    return environment.list_templates(filter_func=lambda path: path.startswith(folder))
