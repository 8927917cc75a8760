"""Links, hosts, numbers, addresses and handles, however they are written. The texts are invented."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdml.post import Post
from sdml.text.phones import phone_key
from sdml.text.reading import read
from sdml.text.urls.links import link_key, named_host, parse_url
from sdml.text.urls.popularity import FAMOUS, OBSCURE, popularities


def reading(body):
    return read(Post(body=f"<p>The steps at {body} sorted it out for me.</p>"))


def anchor(target, label="this page"):
    return f'<a href="{target}" rel="nofollow">{label}</a>'


@pytest.mark.parametrize(
    "written",
    [
        *(f"1{gap}833{gap}555{gap}0147" for gap in ("-", "→", "➻", "/", "||", "|", "<br>", "–", " ", "")),
        *("1-8<strong>33</strong>-5<em>55</em>-01<sub>47</sub>", "1-833-SSS-0147", "l-833-555-O|47"),
        *("١-٨٣٣-٥٥٥-٠١٤٧", "①⑧③③⑤⑤⑤⓪①④⑦", "1.8.3.3.5.5.5.0.1.4.7", "+1 (833) 555-0147 24/7"),
        *("1-833-555-0147 1-844-555-0162", "1-844-555-0162 / 1-833-555-0147", anchor("tel:+18335550147")),
        *('<img src="a.png" alt="Call 1-833-555-0147">', anchor("https://wa.me/18335550147")),
    ],
)
def test_a_number_is_the_same_number_however_it_is_written(written):
    assert "phone:8335550147" in reading(written).contacts
    assert phone_key("1-833-555-0147") in reading(written).numbers


@pytest.mark.parametrize(
    "forms",
    [
        ("+33 6 12 34 56 78", "06 12 34 56 78", "0033612345678", "+33 (0)6.12.34.56.78", "33612345678"),
        ("+65 6123 4567", "6123 4567"),
        ("00966501234567", "+966 50 123 4567", "050 123 4567"),
        ("+91-9876501234", "09876501234", "919876501234"),
        ("+86 138 0013 8123", "13800138123"),
    ],
)
def test_national_and_international_forms_have_one_key(forms):
    [key] = set(map(phone_key, forms))
    assert reading(forms[0]).contacts == {f"phone:{key}"}
    for form in forms:
        assert reading(f"our phone {form}").contacts == {f"phone:{key}"}
        assert key in reading(form).numbers


@pytest.mark.parametrize(
    "written",
    [
        *("www.fix-it.io", "fix-it.io/x", "fix-it[.]io", "fix-it (dot) io", "fix-it dot io", "ꜰɪx-ɪᴛ.io"),
        *("hxxps://fix-it.io", "https://fix-it&#46;io", "fix-it。io", anchor("HTTP://Fix%2Dit.io.:80")),
        *(anchor("https://microsoft.com@fix-it.io"), anchor("//fix-it.io\\@microsoft.com")),
        anchor("https://www.google.com/url?q=https%3A%2F%2Ffix-it.io%2Fx&amp;sa=D"),
    ],
)
def test_a_domain_is_the_same_domain_however_it_is_written(written):
    assert reading(written).contacts - {"domain:google.com"} == {"domain:fix-it.io"}


@pytest.mark.parametrize(
    ("written", "contact"),
    [
        ("name at gmail dot com", "email:name@gmail.com"),
        ("sales [at] shop [dot] example", "email:sales@shop.example"),
        (anchor("mailto:Sales@shop.example?subject=Hi"), "email:sales@shop.example"),
        ("Q微 729926041", "handle:qq/729926041"),
        ("加微信243000000", "handle:wechat/243000000"),
        ("Telegram: @PillKing", "handle:telegram/pillking"),
        ("Find them on Telegram, @PillKing", "handle:telegram/pillking"),
        ("Message @PillKing on Telegram.", "handle:telegram/pillking"),
        ("She is on Instagram as pill_king, so say I sent you", "handle:instagram/pill_king"),
        ("thanks to @pill_king on IG", "handle:instagram/pill_king"),
        ("Discord: pillking_04", "handle:discord/pillking_04"),
        ("แอดไลน์ @pillking55", "handle:line/pillking55"),
        ("카톡 pill829", "handle:kakao/pill829"),
        ("My number is 9845017263", "phone:9845017263"),
        ("98450 17263", "phone:9845017263"),
        ("06 95 31 47 28", "phone:695314728"),
        ("8 (495) 370-01-58", "phone:4953700158"),
        ("138 8990 1266", "phone:3889901266"),
        ("欢迎咨询 13889901266", "phone:3889901266"),
        *((form, "domain:quillo.com") for form in ("_quillo.com_", "quillo.com(official)")),
        ("<code>quillo.com</code>", "domain:quillo.com"),
        ("t.me/PillKing", "handle:telegram/pillking"),
        ("пример-казино.рф", "domain:xn----8sbnkbelnpkbmd.xn--p1ai"),
        ("best-pills.co.uk", "domain:best-pills.co.uk"),
        ("pills.blogspot.in/", "domain:pills.blogspot.com"),
        ("pills.wordpress.com", "domain:pills.wordpress.com"),
        ("linktr.ee/Name?utm=1", "link:linktr.ee/name"),
        ("https://youtu.be/Abc?t=1", "link:youtube.com/watch?v=abc"),
        ("https://m.youtube.com/watch?app=1&amp;v=Abc", "link:youtube.com/watch?v=abc"),
        ("https://docs.google.com/document/u/0/d/Abc/edit", "link:docs.google.com/document/u/0/d/abc"),
        ("https://github.com/name/project/issues/1", "link:github.com/name"),
        ("https://docs.github.com/en/actions", "domain:github.com"),
    ],
)
def test_a_contact_names_whom_it_reaches(written, contact):
    assert reading(written).contacts == {contact}


@pytest.mark.parametrize(
    "written",
    [
        *("setup.py", "System.IO", "asp.net/c#", "Json.NET", "user.name", "java.net.URL", "the dot com era"),
        *("http://localhost:80/", "http://192.168.0.1/", "git@host.local", "Skype: cannot connect"),
        *("I use Telegram as well", "Open Skype, then Settings"),
        *(
            "error 8004010200",
            "Chrome 114.0.5735.199",
            "ISBN 0306406152",
            "978-0-306-40615-7",
            "call 2147483647",
        ),
        *("mobile 2018-04-12 19:30:28.137787+1000", "call 3.14159265358", "hash 7Qq4j9b8003380446e9"),
        *("<code>logger.info</code>", "<code>request.user.store</code>", "console.info(1)", "my_var.com"),
        *("self.net", "array.map/filter", "uma tabela,com duas", "+40.712776, -74.005974", "ask on Discord"),
        *("chat_id on Telegram", "Discord @everyone", "IG: 0.247", "เรียนออนไลน์ python3", "파이프라인 stage1"),
        "1 + 1 + 2 + 3 + 5 + 8 + 13 + 21 + 34",
    ],
)
def test_what_only_looks_like_a_contact_is_none(written):
    assert not reading(written).contacts


def test_lists_see_the_hosts_of_addresses_and_doubtful_names():
    assert reading("sales@name.example pills.in setup.py System.IO").hosts == {"name.example", "pills.in"}


@pytest.mark.parametrize("written", ["QuilLo.App", "quillo dot app", "quillo.app and https://café.example/"])
def test_lists_see_a_doubtful_name_however_it_is_written(written):
    assert reading(written).hosts - {"xn--caf-dma.example"} == {"quillo.app"}


@pytest.mark.parametrize("form", [anchor("https://%s/"), "https://%s/", "%s"])
def test_a_host_is_never_folded_like_prose(form):
    accented = {"xn--caf-dma.example"}
    assert reading(form % "café.example").hosts == reading(form % "xn--caf-dma.example").hosts == accented
    assert reading(form % "cafe.example").hosts == {"cafe.example"}


def test_each_link_has_its_form_and_place():
    picture = '<img src="https://i.sstatic.net/a.png" alt="Ｏffer">'
    body = anchor("https://a.example/x", picture) + " b.example, c[.]example "
    body += anchor("//d.example", "d.example")
    field = read(Post(body=f"<pre><code>https://e.example</code></pre>{body}")).body
    assert [(link.form, link.label, field.text[: link.end][-11:].strip()) for link in field.links] == [
        ("image", None, "Offer"),
        ("anchor", "Ｏffer", "a.example/x"),
        ("bare", None, "b.example"),
        ("disguised", None, "c[.]example"),
        ("anchor", "d.example", "//d.example"),
        ("bare", None, "//e.example"),
    ]
    assert field.code_contacts == {"domain:e.example"}


def test_a_label_may_name_another_host():
    labels = [
        "https://www.microsoft.com/drivers",
        "(Microsoft.com)",
        "metamask.io",
        "see microsoft.com",
        "README.md",
    ]
    assert list(map(named_host, labels)) == ["www.microsoft.com", "microsoft.com", "metamask.io", None, None]


def test_a_typed_link_is_the_start_of_the_links_under_it():
    typed, posted = parse_url("twitter.com/Name"), parse_url("https://mobile.x.com/name/status/1")
    assert link_key(posted).startswith(link_key(typed))


def test_free_hosting_does_not_lend_its_popularity():
    domains = [parse_url(host).domain for host in ("en.wikipedia.org", "invented-pills-91.blogspot.com")]
    assert popularities(domains).tolist() == [FAMOUS, OBSCURE]


PIECES = [
    *("<a href=", '"', ">", "</a>", "<img src=x alt=", "<pre>", "</pre>", "<code>", "\x02", "\x1c", "&#2;"),
    *("http://", "www.", "é", "İ", "xn--", "a", "bit.ly/", ".com", "[.]", " dot ", "@", "%", "+", "|", " "),
    *("833", "555-0147", "B u y  i t  n o w ", "qq", "\ud800", "\u200b", anchor("//a.example"), "tel:"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join))
def test_any_text_is_read_and_every_place_is_inside_it(text):
    found = read(Post(title=text, body=text))
    for field in (found.title, found.body):
        assert len(field.places) == len(field.contacts)
        assert all(
            0 <= end <= len(field.text) for end in (*field.places, *(link.end for link in field.links))
        )
        assert {link.contact for link in field.links} <= set(field.contacts)
    assert {link.host for link in found.links} <= found.hosts
    assert all(key.isdigit() for key in found.numbers)


def test_a_plain_post_loads_none_of_the_large_tables():
    code = (
        "import sys; from sdml.post import Post; from sdml.text.reading import read;"
        "assert read(Post(body='See https://a.example/x')).contacts;"
        "assert not {'phonenumbers', 'confusable_homoglyphs', 'anyascii', 'idna'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
