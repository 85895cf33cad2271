import pyarrow as pa
import pytest
from preparing.logs import make_log, spell

from queryzoo.logs.prepare import prepare
from queryzoo.logs.terms import normalise
from queryzoo.logs.urls import click_targets
from queryzoo.words import fold, language_code, stop_words


@pytest.mark.parametrize(
    ("query", "language", "terms"),
    [
        ("C++, c# or c++17?", "en", "c++ c# c++17"),
        ("WD-40 MK2E3LL/A 3/4 2.5mm", "en", "wd-40 mk2e3ll/a 3/4 2.5mm"),
        ('null NA 007 "unmatched', "en", "null na 007 unmatched"),
        ("cheap+flights +paris cats/dogs apt#5", "en", "cheap flights paris cats dogs apt 5"),
        ("http://www.example.com/a?b=1 news.example.co.uk www example com", "en", "example news example example"),
        ("asp.net node.js at&t", "en", "asp.net node.js at&t"),
        ("Macy’s new home computer", "en", "macy new home computer"),
        ("cafe\u0301 CAFÉ ＣＡＦÉ", "en", "café café café"),
        ("Straße und STRASSE", "de", "strasse strasse"),
        ("l'hôtel de Paris", "fr", "hôtel paris"),
        ("Погода в МОСКВЕ", "ru", "погода москве"),
        ("हिन्दी समाचार", "hi", "हिन्दी समाचार"),
        ("北京的天气iphone15", "zh", "北京 天气 iphone15"),
        ("東京のラーメン", "ja", "東京 ラーメン"),
        ("ร้านอาหาร", "th", "ร้าน อาหาร"),
    ],
)
def test_terms(query, language, terms):
    assert spell(prepare([query], language=language))[0][1][0][2] == terms.split()


def test_columns_fold_as_single_words_do():
    words = ["İSTANBUL", "ΟΔΟΣ", "οδός", "Maße", "ẞ", "ﬁn", "ｶﾞ", "A\u030a"]
    assert normalise(pa.array(words)).to_pylist() == list(map(fold, words))


@pytest.mark.parametrize(
    ("queries", "language"),
    [
        (["die hard", "red shoes", "la weather"], "en"),
        (["car care", "data care", "big data", "grey mare"], "en"),
        (["schuhe für kinder", "jacke mit kapuze", "tisch und stühle"], "de"),
        (["zapatos de mujer", "ropa para el niño", "mesa con las sillas"], "es"),
        (["buty dla dzieci", "kurtka na zimę", "jak prać bez proszku"], "pl"),
        (["天气预报", "mp3 下载"], "zh"),
        (["東京の天気", "大阪"], "ja"),
    ],
)
def test_language_is_detected(queries, language):
    assert prepare(queries).preparation.language == language


def test_languages_by_code_or_name():
    assert {language_code(name) for name in ("de", "DE-at", "German")} == {"de"}
    assert "ja" in stop_words("finnish")


@pytest.mark.parametrize(
    ("url", "host", "page"),
    [
        ("HTTP://me@WWW.Example.com:80/A/?utm_source=x#top", "example.com", "example.com/A"),
        ("https://a.org/p?gclid=1&utm_term=2&id=7&fbclid=3&b=8", "a.org", "a.org/p?id=7&b=8"),
        ("https://a.org/#/route", "a.org", "a.org/#/route"),
        ("news.example.cn/x.html", "news.example.cn", "news.example.cn/x.html"),
        ("/shoes/12?utm_medium=a", "/shoes/12", "/shoes/12"),
        *((item, item, item) for item in ("007", "B00x-1/A", "Manual.pdf", "sku:12#3", "/")),
    ],
)
def test_click_targets(url, host, page):
    assert [click_targets(pa.array([url]), clicks)[0].as_py() for clicks in ("host", "url")] == [host, page]


def test_a_sites_own_search_counts_pages():
    log = make_log([("a", "tea", 0, f"https://shop.example/{n}") for n in range(12)])
    assert prepare(log).arrays.columns["url"].size == 12
    assert prepare(log, clicks="host").arrays.columns["url"].size == 1
