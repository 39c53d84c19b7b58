from html.parser import HTMLParser

from markdown_it import MarkdownIt

from crossrig_tasks.benchmark.verdicts.markdown import markdown
from crossrig_tasks.benchmark.verdicts.records import Verdict, Verdicts

NAMES = ["a|b", "<img src=x>", "`[x](http://x.invalid)`", "``*a*", "</details> @team", "a\\|b `", "a\n# b"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.codes = [], []
        self.feed(MarkdownIt().enable("table").render(text))

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags[-1:] == ["code"]:
            self.codes.append(data)


def comment(names):
    verdicts = [Verdict(name=name, id=name, verdict="regressed", change=0.5, reason=name) for name in names]
    return markdown(Verdicts(base=names[0], head=names[1], benchmarks=verdicts, warnings=names))


def test_names_and_subjects_stay_text():
    page = Page(comment(NAMES))
    assert page.tags == Page(comment(list("abcdefg"))).tags
    assert all(page.codes.count(name) >= 4 for name in NAMES[:-1])


def test_a_large_suite_fits_in_a_comment_with_its_table_folded():
    text = comment([f"benchmark-{at}" for at in range(5000)])
    assert len(text) < 65536 and "more do not fit" in text and text.endswith("</details>\n")
    assert text.partition("<details>")[0].count("| regressed") == 10
