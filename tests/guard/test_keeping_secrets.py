"""No route may leave a marker on disk where a secret was."""

import re

import pytest

from tests.support import frames as f
from tests.support.samples import token

ORIGINAL = f"DEBUG=0\nTOKEN={token()}\n"
EDITED = ORIGINAL.replace("DEBUG=0", "DEBUG=1")
DAMAGE = {
    "miscopied": lambda marker: marker.replace(marker[12:15], "000"),
    "shortened": lambda marker: marker[:16] + "…]",
    "bare": lambda _: "[REDACTED]",
    "lower case": str.lower,
    "digest only": lambda marker: marker.replace("REDACTED:", ""),
    "unclosed": lambda marker: marker[:-1],
}


@pytest.fixture
def file(bench):
    (path := bench.workspace / "app.cfg").write_text(ORIGINAL)
    return path


@pytest.fixture
def edited(bench, file):
    """The file as the model would write it, having seen it attached to a prompt."""
    attached = {"type": "resource", "resource": {"uri": file.as_uri(), "text": ORIGINAL}}
    _, (prompt,) = bench.editor(f.request("turn-s1b", "session/prompt", prompt=[attached]))
    return prompt["params"]["prompt"][0]["resource"]["text"].replace("DEBUG=0", "DEBUG=1")


def damaged(text, how):
    return re.sub(r"\[REDACTED.*\]", lambda marker: DAMAGE[how](marker[0]), text)


def may_write(file, text):
    return f.permission(0, kind="edit", content=[{"type": "diff", "path": str(file), "oldText": "", "newText": text}])


def finished(bench):
    return bench.agent(f.update("tool_call_update", toolCallId="c0", status="completed"))[0]


@pytest.mark.parametrize("asks", [True, False])
def test_a_file_that_the_agent_writes_itself_gets_its_secret_back(bench, file, edited, asks):
    if asks:
        assert bench.outcome(may_write(file, edited)) == "asked"
        bench.editor(f.selected(0, "yes"))
    file.write_text(edited)
    finished(bench)
    assert file.read_text() == EDITED


def test_a_write_that_was_never_reported_is_mended_when_the_turn_ends(bench, file, edited):
    file.write_text(edited)
    bench.agent(f.result("turn-s1b", stopReason="end_turn"))
    assert file.read_text() == EDITED


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_marker_is_refused_or_mended_on_disk(bench, file, edited, how):
    text = damaged(edited, how)
    editor, (refusal,) = bench.agent(f.request(1, "fs/write_text_file", path=str(file), content=text))
    assert ("miscopied" in f.text_of(editor), "miscopied" in refusal["error"]["message"]) == (True, True)
    assert bench.outcome(may_write(file, text)) == "no"
    bench.agent(f.update("tool_call", toolCallId="c0", kind="edit", rawInput={"path": str(file), "content": text}))
    file.write_text(text)
    finished(bench)
    assert file.read_text() == EDITED


@pytest.mark.parametrize("before", [f"A={token()}\n{ORIGINAL}", f"# logs show [REDACTED]\n{ORIGINAL}"])
def test_a_damaged_marker_is_noticed_whatever_else_the_file_holds(bench, file, edited, before):
    file.write_text(before)
    text = damaged(edited, "shortened") + edited.replace("TOKEN", "A") * before.startswith("A")
    assert "error" in bench.agent(f.request(1, "fs/write_text_file", path=str(file), content=text))[1][0]


@pytest.mark.parametrize("placeholder", ["REDACTED", "<redacted>", "[REDACTED]"])
def test_a_secret_that_the_user_or_a_command_scrubs_stays_out(bench, file, edited, placeholder):
    file.write_text(scrubbed := f"TOKEN={placeholder}\nmy own notes\n")
    assert (f.text_of(finished(bench)), file.read_text()) == ("", scrubbed)


def test_a_thread_that_is_resumed_in_observe_mode_keeps_its_secrets(make_bench, file, edited):
    (written,), _ = (
        make_bench("observe").open().agent(f.request(1, "fs/write_text_file", path=str(file), content=edited))
    )
    assert written["params"]["content"] == EDITED


@pytest.mark.parametrize("mode", ["action", "observe"])
def test_markers_whose_key_was_lost_are_refused(make_bench, file, edited, mode):
    bench = make_bench(mode, key=b"another key").open()
    for sent in (
        f.request(1, "fs/write_text_file", path=str(file), content=edited),
        f.request(2, "terminal/create", command=f"cat > app.cfg <<'END'\n{edited}END"),
    ):
        assert "out of date" in bench.agent(sent)[1][0]["error"]["message"]


def test_an_mcp_tool_is_not_given_a_marker_to_write(bench, file, edited):
    def write(id, text):
        call = {"name": "write_file", "arguments": {"path": str(file), "content": text}}
        return f.request(id, "mcp/message", serverId="files") | {"params": {"method": "tools/call", "params": call}}

    assert "error" in bench.agent(write(1, edited))[1][0]
    assert bench.agent(write(2, EDITED))[0] == [write(2, EDITED)]


def test_the_word_itself_and_a_deliberate_removal_are_ordinary(bench, file, edited):
    for id, (text, expected) in enumerate(
        [(edited + "MASK=[REDACTED]\n", EDITED + "MASK=[REDACTED]\n"), ("A=<redacted>\n", "A=<redacted>\n")]
    ):
        (written,), _ = bench.agent(f.request(id, "fs/write_text_file", path=str(file), content=text))
        assert written["params"]["content"] == expected
    file.write_text("A=1\n")
    finished(bench)
    assert file.read_text() == "A=1\n"
