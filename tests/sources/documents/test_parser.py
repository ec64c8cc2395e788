import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from covey.model import CoveyError
from covey.sources.documents import Parser
from tests.support.documents import needs_ocr, pdf, picture

LONG = pdf(*[["A line of text."]] * 2000)
TOO_WIDE = """
from covey.sources.documents import Parser
Parser(memory_bytes=2**20).read(b"<p>" + b"<b>x</b>" * 1_000_000, "wide.html")
"""


def children():
    found = psutil.Process().children()
    return [child for child in found if "documents.child" in " ".join(child.cmdline())]


def text_of(document):
    return " ".join(block.text for page in document.pages for block in page.blocks)


def test_a_crash_costs_one_file_and_no_child_is_left():
    def crash(done, _total):
        if done == 0:
            children()[0].kill()

    with closing(Parser()) as parser:
        with pytest.raises(CoveyError, match=r"long\.pdf crashed"):
            parser.read(LONG, "long.pdf", crash)
        assert text_of(parser.read(b"Still here", "next.txt")) == "Still here"
    assert children() == []


def test_a_parser_that_takes_too_long_is_ended():
    with closing(Parser(seconds=0.01)) as parser, pytest.raises(CoveyError, match="given up"):
        parser.read(LONG, "long.pdf")
    assert children() == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the parser's memory")
def test_a_parser_that_takes_too_much_memory_is_ended():
    # From a small process, since the child's limit is counted from its parent's peak.
    done = subprocess.run([sys.executable, "-c", TOO_WIDE], capture_output=True, encoding="utf-8")
    assert "CoveyError: wide.html takes over 1 MB of memory" in done.stderr


@needs_ocr
def test_ocr_reads_images_and_scanned_pages():
    said = "The boiler key is in room 42"
    with closing(Parser()) as parser:
        assert said in text_of(parser.read(picture(said, background=(0, 0, 0, 0)), "NOTE.PNG"))
        scan = parser.read(picture(said, "PDF"), "scan.pdf")
        assert (scan.pages[0].number, said in text_of(scan)) == (1, True)
        with pytest.raises(CoveyError, match=r"cut\.png is damaged"):
            parser.read(picture(said)[:200], "cut.png")
