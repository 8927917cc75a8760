"""Write 0.1.0.tar.xz: the three databases as release 0.1.0 (commit cceed0c) leaves them, and what it shows.

PYTHONPATH=CHECKOUT_OF_THAT_COMMIT python tests/upgrade/write_0_1_0.py

Every post here is invented. The model is of the corpus alone, since one on top of the starter takes 40 MB.
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from sdml.demo.stackexchange import StandIn
from sdml.post import Post

sys.path.append(str(Path(__file__).parents[1] / "model"))
from invented_corpus import corpus

SITE = "superuser.com"
# An action, a kind, the value as typed, and what a post that it hits has besides an ordinary title.
ENTRIES = [
    (
        "block",
        "domain",
        "https://WWW.Pills.example/buy",
        {"body": '<a href="//shop.pills.example/x">here</a>'},
    ),
    ("block", "domain", "cheap.blogspot.com", {"body": "See https://cheap.blogspot.com/2024/post.html"}),
    ("block", "domain", "bücher-rabatt.de", {"body": "See https://bücher-rabatt.de/"}),
    ("block", "domain", "xn--80akhbyknj4f.com", {"body": "See https://xn--80akhbyknj4f.com/"}),
    ("block", "domain", "пример-казино.рф", {"body": "See https://пример-казино.рф/"}),
    ("block", "domain", "named-in-prose.com", {"body": "Just go to named-in-prose.com for it."}),
    ("allow", "domain", "docs.example.org", {"body": "See https://docs.example.org/manual"}),
    ("block", "phrase", "Male  Enhancement!", {"body": "<p>About <b>male</b> enhancement, then.</p>"}),
    ("block", "phrase", "100% money-back", {"title": "With a 100% money back promise"}),
    ("block", "phrase", "crème brûlée", {"body": "The best Crème Brûlée in town."}),
    ("block", "phrase", "办理毕业证", {"body": "专业办理毕业证成绩单"}),
    ("block", "phrase", "купить диплом", {"body": "Где купить диплом недорого"}),
    ("block", "phrase", "बाबा जी", {"body": "लव गुरु बाबा जी से मिलें"}),
    ("block", "phrase", "카지노 사이트", {"body": "최고의 카지노 사이트 추천"}),
    ("block", "phrase", "สล็อต", {"body": "เว็บ สล็อต แตกง่าย"}),
    ("block", "phrase", "don't miss out", {"body": "Really, don't miss out."}),
    ("block", "phrase", "c++ homework_help", {"body": "<pre><code>c++ homework_help</code></pre>"}),
    ("allow", "phrase", "customer support number", {"body": "Our customer support number field is null."}),
    ("block", "number", "1-800-555-0199", {"body": "Call +1 (800) 555 0199 now."}),
    ("block", "number", "+91 98765 43210", {"body": "Reach me on 09876543210."}),
    ("block", "number", "555-0142", {"body": "Dial 1-888-555-0142 today."}),
    ("block", "number", "l-8OO-555-O177", {"body": "Call 1 800 555 0177."}),
    ("block", "number", "+44 20 7946 0958", {"body": "Ring 020 7946 0958."}),
    ("block", "number", "31415926", {"body": "The order code is 31415926."}),
    ("allow", "number", "202-555-0123", {"body": "The sample has 202-555-0123 in it."}),
    ("block", "author", "Dr  Spéll Caster", {"author": "Dr Spéll Caster"}),
    ("block", "author", "Иван Петров", {"author": "Иван Петров"}),
    ("block", "author", f"https://{SITE}/users/666/someone", {"author_id": 666}),
    ("allow", "author", "Trusty", {"author": "Trusty"}),
    ("allow", "author", f"{SITE}/u/42", {"author_id": 42}),
]


def probe(fields):
    return {"site": SITE, "title": "Why is it that my printer hangs after sleep?"} | fields


def until(condition):
    while not condition():
        time.sleep(0.2)


def main(folder, network):
    (folder / "config.toml").write_text(
        'database = "sdml.db"\n[model]\nstarter = false\n[web]\nlisten = "127.0.0.1:0"\n'
        '[daemon]\npoll_stack_overflow = false\n[metasmoke]\nurl = "http://127.0.0.1:9"\n'
        f'[stackexchange]\nkey = "invented"\napi_url = "{network.api_url}"\n'
        f'websocket_url = "{network.websocket_url}"\n'
    )
    command = [sys.executable, "-P", "-m", "sdml", "--config", folder / "config.toml"]

    def sdml(*arguments, posts=()):
        lines = "".join(json.dumps(post) + "\n" for post in posts)
        return subprocess.check_output([*command, *arguments], input=lines, text=True).splitlines()

    def query(sql):
        with closing(sqlite3.connect(folder / "sdml.db")) as database:
            return database.execute(sql).fetchall()

    def scanned(post):
        network.publish(post)
        until(
            lambda: (post.id, post.text_hash) in query("SELECT id, text_hash FROM posts WHERE stage = 'full'")
        )

    def label(post, label, who):
        sdml("label", post.link, label, "--who", who)

    report = {"id": 1, "link": f"//{SITE}/questions/900", "title": "Order Vigorix now", "is_tp": True}
    sdml("import", "-", posts=[*corpus(20, 200), report | {"created_at": "2024-05-01T10:00:00Z"}])
    sdml("prepare")

    live = [
        Post(**post | {"label": None}, author=f"user{post['id']}", reputation=1)
        for post in corpus(8, 4, 5000)
    ]
    spam, ham = ([post for post in live if ("href" in post.body) == wanted] for wanted in (True, False))
    spam[7] = replace(spam[7], kind="answer", question_id=ham[0].id, title=ham[0].title)
    ham[1] = replace(ham[1], body=f"{ham[1].body}<p>Fixed by https://quiet-offer.com or 1-877-555-0164.</p>")
    network.network.sites[SITE] = {}
    with subprocess.Popen([*command, "run"]) as daemon:
        until(lambda: network.subscribers)
        for post in *ham, *spam:
            scanned(post)
        label(spam[3], "spam", "ada")
        scanned(replace(spam[3], body=f"{spam[3].body}<p>Order now.</p>"))  # edited after its label
        scanned(replace(spam[4], title=ham[2].title, body=ham[2].body))  # its flag is withdrawn
        daemon.terminate()
    label(spam[0], "spam", "ada")
    label(spam[1], "ham", "ada")
    label(spam[1], "other", "Zoë")
    label(spam[2], "spam", "Zoë")
    label(spam[2], "none", "Zoë")
    label(spam[7], "spam", "ada")
    label(ham[0], "ham", "ada")
    label(ham[1], "spam", "ada")  # missed
    for action, kind, value, _ in ENTRIES:
        sdml(action, kind, value)

    probes = [probe(fields) for *_, fields in ENTRIES]
    for (action, kind, value, _), line in zip(
        ENTRIES, sdml("score", "-", "--json", "--explain", posts=probes), strict=True
    ):
        assert f'"{action}ed {kind}"' in line, value
    shown = {
        "flags": sdml("flags", "--json", "--unsure", "--withdrawn", "--missed"),
        "lists": sdml("lists", "--json"),
        "corpus": sdml("export"),
        "models": sdml("models", "--json"),
    }
    shown = {name: list(map(json.loads, lines)) for name, lines in shown.items()} | {
        "labels": query("SELECT id, label, who, at FROM verdicts ORDER BY revision"),
        "entries": [[*entry[:3], post] for entry, post in zip(ENTRIES, probes, strict=True)],
    }
    (folder / "shown.json").write_text(json.dumps(shown))
    assert not list(folder.glob("*-wal"))
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz"), "w:xz") as archive:
        for file in *sorted(folder.glob("*.db")), folder / "shown.json":
            archive.add(file, file.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, StandIn() as stand_in:
        main(Path(name), stand_in)
