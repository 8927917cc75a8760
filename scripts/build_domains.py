"""Build the packaged lists of popular domains and of shared hosts.

    pip download --no-deps pymispwarninglists
    python scripts/build_domains.py pymispwarninglists-*.whl

That package carries MISP's warning lists (CC0). Popularity comes from two of them: the top million origins of
Google's Chrome UX Report (CC BY 4.0), and the top 10,000 of the Majestic Million (CC BY 3.0). Neither copy
has ranks, so the number of a domain's hosts in the first stands in for one.
"""

import json
import sys
from collections import Counter
from zipfile import ZipFile

import numpy as np

from sdml.text.urls import popularity, shared_hosts
from sdml.text.urls.hosts import normal_host, registered_domain


def hosts_of(wheel, name):
    [path] = [path for path in wheel.namelist() if path.endswith(f"/lists/{name}/list.json")]
    hosts = map(normal_host, json.loads(wheel.read(path))["list"])
    return {host.removeprefix("www.") for host in hosts if host}


def main(path):
    with ZipFile(path) as wheel:
        visited = Counter(map(registered_domain, hosts_of(wheel, "google-chrome-crux-1million")))
        linked = set(map(registered_domain, hosts_of(wheel, "majestic_million")))
        shared = hosts_of(wheel, "url-shortener") | hosts_of(wheel, "link-in-bio")
    tiers = {
        domain: popularity.LARGE if hosts >= 3 else popularity.VISITED for domain, hosts in visited.items()
    }
    tiers |= {
        domain: popularity.FAMOUS if visited[domain] >= 10 else popularity.WELL_KNOWN for domain in linked
    }
    tiers.pop(None, None)
    np.save(popularity.TABLE, popularity.as_table(tiers))
    shared_hosts.LISTED.write_text("".join(f"{host}\n" for host in sorted(shared)))
    print(f"Domains by tier: {sorted(Counter(tiers.values()).items())}. Shared hosts: {len(shared)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
