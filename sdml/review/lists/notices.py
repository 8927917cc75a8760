"""What an operator is told before an entry is added, on the page and in a terminal alike. Pure."""

from sdml.review.lists.hits import Preview
from sdml.review.wording import iso_time
from sdml.store.state.lists.listings import Listing
from sdml.text.urls.shared_hosts import is_shared


def notices(typed_kind: str, preview: Preview, standing: Listing | None) -> list[str]:
    entry, found = preview.entry, []
    if entry.kind != typed_kind:
        found.append(
            "It has a path, so it is a link entry, which leaves the rest of that host alone."
            if entry.kind == "link"
            else "It has no path, so it is a domain entry, which covers the whole host and its subdomains."
        )
    if entry.kind == "domain" and is_shared(entry.key):
        found.append("Many unrelated people publish on this host. To list one of them, give their link.")
    if standing:
        since = f"{standing.who} put it on the {standing.entry.action} list on {iso_time(standing.at)[:10]}"
        same = standing.entry.action == entry.action
        found.append(
            f"{since}, so there is nothing to add." if same else f"{since}. This replaces that entry."
        )
    return [*found, preview.warning] if preview.warning else found
