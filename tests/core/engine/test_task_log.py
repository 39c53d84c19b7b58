import itertools

from hypothesis import given
from hypothesis import strategies as st

from crossrig.engine.task_log import TaskLog, read_excerpt
from crossrig.files.secrets import Secrets
from crossrig.model.events import EventBus


@given(
    text=st.text("abc", max_size=20), secret=st.text("abc", min_size=1, max_size=4), cuts=st.sets(st.integers(0, 20))
)
def test_a_secret_is_masked_however_the_output_is_cut(tmp_path_factory, text, secret, cuts):
    heard = []
    log = TaskLog(
        tmp_path_factory.getbasetemp(), "//:t", EventBus([lambda event: heard.append(event.data)]), Secrets([secret])
    )
    for start, end in itertools.pairwise([0, *sorted(cuts), 20]):
        log.write(text[start:end].encode())
    log.close()
    assert b"".join(heard).decode() == text.replace(secret, "***")


def test_a_long_log_gives_its_start_and_its_end(tmp_path):
    (tmp_path / "log").write_text("".join(f"{number}\n" for number in range(100_000)))
    assert read_excerpt(tmp_path / "log", 2, 3) == (["0", "1"], ["99997", "99998", "99999"])


def test_a_short_log_is_whole_and_as_a_terminal_left_it(tmp_path):
    (tmp_path / "log").write_bytes(b"10%\r100%\r\n\xffdone")
    assert read_excerpt(tmp_path / "log", 2, 3) == (["100%", "\ufffddone"], [])
