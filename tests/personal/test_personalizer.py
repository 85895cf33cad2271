import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from personal.people import SECRET, fitted, people_log

import queryzoo as qz

personalizer = cache(qz.Personalizer)


def offered(model, *args, **options):
    return [each.query for each in personalizer(model).suggest(*args, **{"top": 100, **options})]


@pytest.mark.parametrize(("user", "word", "host"), [("coder1", "adobe", "adobe"), ("fan1", "comics", "comics")])
def test_flash_is_software_to_one_user_and_a_superhero_to_another(model, user, word, host):
    assert word in personalizer(model).topics("Flash", user=user)[0].terms
    assert personalizer(model).rank("Flash", user=user)[0].url == f"{host}.example"
    texts = {"adobe": "The Adobe browser plugin", "comics": "A superhero of the comics"}
    assert list(texts)[personalizer(model).interest(list(texts.values()), user=user).argmax()] == word


def test_the_papers_own_eight_searches():
    rows = [
        ("u1", "flash player", "get.adobe.com/a", "2011-04-11 15:12:41"),
        ("u1", "adobe", None, "2011-04-12 11:13:44"),
        ("u1", "flash", "www.adobe.com/b", "2011-04-12 11:14:21"),
        ("u1", "photoshop", "www.brothersoft.com/c", "2011-04-13 07:13:01"),
        ("u1", "flash", None, "2011-04-15 19:13:01"),
        ("u2", "blade series", "en.wikipedia.org/d", "2011-04-10 09:44:26"),
        ("u2", "superhero", "www.superherodb.com/e", "2011-04-14 14:35:14"),
        ("u2", "flash", "www.imdb.com/f", "2011-04-14 14:36:26"),
    ]
    model = qz.fit(fitted("refind").model, pd.DataFrame(rows, columns=["user", "query", "url", "time"]))
    answers = qz.Personalizer(model)
    assert [answers.rank("flash", user=user)[0].url for user in ("u1", "u2")] == ["adobe.com", "imdb.com"]
    assert answers.rank("flash") == answers.topics("flash") == answers.suggest("f") == []


def test_a_query_is_offered_to_its_own_users_or_once_five_people_issued_it(model):
    log = people_log()
    people = log.groupby("query")["user"].nunique()
    for user in (None, "stranger", "", "coder0", "fan3", "fan7"):
        expected = set(people.index[people >= 5]) | set(log["query"][log["user"] == user])
        assert set(offered(model, user=user)) == expected
        assert set(offered(model, "f", user=user, after="fourth zqxrash")) == {q for q in expected if q[0] == "f"}
    assert offered(model, "fi") == ["fifth wheel"]
    assert offered(model, "fo") == offered(model, SECRET["query"], user="coder1") == []


def test_rare_urls_and_terms_are_shown_to_their_own_users_alone(model):
    answers = personalizer(model)
    assert answers.rank(SECRET["query"], user="coder0")[0][::2] == ("zqxclinic.example", True)
    for user in (None, "coder1"):
        for query in (SECRET["query"], "fourth wall", "flash"):
            shown = repr([answers.rank(query, user=user, top=99), answers.topics(query, user=user, top=9)])
            assert not any(word in shown for word in ("zqx", "flamingo", "four"))
        assert answers.rank(SECRET["query"], [SECRET["url"]], user=user)[0].probability == 0


def test_completions_follow_the_user_and_the_session(model):
    assert offered(model, "flash ", user="coder1")[0] == "flash player"
    assert offered(model, "flash ", user="fan1")[0] != "flash player"
    assert offered(model, after="Adobe  Plugin")[0] == "browser plugin"
    assert "flash" not in offered(model, after=["flash", "hero comics"])


def test_a_prefix_is_read_as_queries_are():
    assert offered(fitted(), "  ＡDOBE   s") == ["adobe software"]
    assert "flash" in offered(fitted(), "flash") and "flash" not in offered(fitted(), "flash ")
    assert offered(fitted(), "\ud800") == offered(fitted(), "z" * 5000) == []
    assert sum(each.probability for each in personalizer(fitted()).suggest("fl")) == pytest.approx(1)


def test_given_urls_all_come_back_in_their_own_spelling():
    urls = ["https://new.example/b", "http://adobe.example/x", "", "https://WWW.comics.example/y"]
    ranked = personalizer(fitted()).rank("flash", urls, user="fan1", top=1)
    assert [each.url for each in ranked] == [urls[3], urls[1], urls[0], urls[2]]
    assert personalizer(fitted()).rank("flash", []) == []


def test_a_log_without_clicks_or_ids():
    answers = qz.Personalizer(qz.fit(fitted().model, people_log()[["query"]]))
    answers.warm_up()
    assert answers.suggest() == [] and answers.explain("flash") == {"topics": [], "urls": []}
    with pytest.raises(qz.QueryzooError, match="no clicks"):
        answers.rank("flash")
    with pytest.raises(qz.QueryzooError, match="nothing to export"):
        qz.export(answers.fitted)


def test_strangers_have_no_taste_and_bad_arguments_are_named():
    answers = personalizer(fitted())
    assert not np.any(answers.interest(["adobe", ""], user="stranger"))
    for call in (
        lambda: answers.suggest(3),
        lambda: answers.suggest(top=0),
        lambda: answers.rank(" ", after="flash"),
        lambda: answers.topics(""),
        lambda: qz.Personalizer(fitted().model),
    ):
        with pytest.raises(qz.QueryzooError):
            call()


def test_the_commands(run):
    assert run("suggest", "model", "flam", "--user", "coder0").stdout == f"100.0%  {SECRET['query']}  (own)\n"
    found = json.loads(run("suggest", "model", "--after", "adobe plugin", "--top", "1", "--json").stdout)
    assert [each["query"] for each in found["suggestions"]] == ["browser plugin"]
    lines = run("rank", "model", "flash", "adobe.example/a", "comics.example/b", "--user", "fan1").stdout.splitlines()
    assert "Topic" in lines[0] and "comics" in lines[0] and "comics.example/b" in lines[-2]
    assert run("suggest", "nothing", "a").exit_code == 1


def test_warming_up_for_strangers_changes_no_answer():
    warm, cold = qz.Personalizer(fitted("refind")), qz.Personalizer(fitted("refind"))
    warm.warm_up(anonymous=True)
    for user in (None, "fan1"):
        assert warm.suggest("fl", user=user) == cold.suggest("fl", user=user) != []
        assert warm.explain("flash", user=user) == cold.explain("flash", user=user)
