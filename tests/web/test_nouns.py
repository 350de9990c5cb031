"""The workbench speaks of what its task reads."""

import html
import json
import re

import pytest

from mlnparse.web.server import open_workbench
from tests.web.conftest import Teacher

SCHOOL = re.compile(
    r"\b(essay|class|pupil|teacher|handout|assignment|mark|draft)(e?s)?\b|作文|答案|クラス|先生|課題|出題|返却|\$",
    re.IGNORECASE,
)
POST = "Buses should be free. They keep the air clean, because fewer people drive. They also cost less."
SCRIPT_PHRASES = re.compile(r'(?:\bt|button)\("(\w+)"')


def shown(page):
    """What a reader sees of a page, with the labels that its scripts and a screen reader use."""
    labels = re.findall(r'(?:aria-label|data-confirm)="([^"]*)"', page)
    for words in re.findall(r'data-words="([^"]*)"', page):
        labels += json.loads(html.unescape(words)).values()
    return " ".join([html.unescape(re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", page)), *labels])


@pytest.mark.parametrize(
    ("model", "english", "japanese"),
    [
        ("roles-fast", "judgment", "判決文"),
        ("reasons-fast", "post", "投稿"),
        ("argument-fast", "text", "文章"),
    ],
)
def test_no_page_of_another_task_speaks_of_school(tmp_path, model, english, japanese):
    with open_workbench(tmp_path, model) as bench:
        user = Teacher(bench)
        first = user.paste(POST, name="Mine")
        group = user.class_of(first)
        for _ in range(2):  # the second is passed over, with a note
            user.add(f"{group}/essays", text=f"{POST} Try it.")
        user.edit(first, "mark", mark="3")
        user.edit(first, "remark", kind="comment", units=[], message="Read again.")
        # Only a task with a score can lack marks to fit it to.
        used = set(SCRIPT_PHRASES.findall(user.client.get("/workbench.js").text)) - {"marks_lacking"}
        addresses = "/", group, f"{group}/handouts", first, f"{first}/rules", f"{first}/drafts?other=2"
        for locale, heading in (("en", f"Add {english}s"), ("ja", f"{japanese}を追加する")):
            user.post("/language", data={"locale": locale})
            pages = [user.client.get(address) for address in addresses]
            assert {page.status_code for page in pages} == {200}
            phrases = json.loads(re.search(r'id="words">(.*?)</script>', pages[0].text)[1])
            said = [shown(re.sub(r'(?s)<textarea id="source".*?</textarea>', "", p.text)) for p in pages]
            said += [re.sub(r"{\w+}", "", phrases[key]) for key in used]
            assert heading in said[1] and "Read again." in said[2]
            assert not SCHOOL.findall(" ".join(said).replace(str(tmp_path), ""))


def test_an_essays_page_keeps_its_words(teacher):
    home = shown(teacher.client.get("/").text)
    assert "Essay workbench" in home and "Start a class" in home and "The question set" in home
