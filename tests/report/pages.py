"""A report's HTML as the tests read it."""

import base64
import json
import zlib
from html.parser import HTMLParser
from xml.etree import ElementTree

from harness.report.analyses import Analyses
from harness.report.document import Bullets

RISKY = ["<script>alert(1)</script>", "=1+1", "$x$", "\\input{x}", "[red]"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.scripts, self._pieces = [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)
        elif self.cdata_elem != "style":
            self._pieces.append(data)

    def values(self, tag, attribute):
        return [found[attribute] for name, found in self.tags if name == tag and attribute in found]

    @property
    def figures(self):
        return [name.removeprefix("figure-") for name in self.values("figure", "id")]

    @property
    def figure_text(self):
        images = (base64.b64decode(source.split(",")[1]) for source in self.values("img", "src"))
        return [
            element.text
            for image in images
            for element in ElementTree.fromstring(image).iterfind(".//{*}text")
        ]

    @property
    def browser_data(self):
        return json.loads(self.scripts[0])

    @property
    def answers(self):
        return unpacked(self.browser_data)


def unpacked(browser_data):
    lines = zlib.decompress(base64.b64decode(browser_data["records"])).splitlines()
    return list(map(json.loads, lines))


def cards(run):
    """Those of the page's last section, without making the others."""
    (section,) = Analyses(run).each[-1].sections()
    return unpacked(section.blocks[-1].data)


def points_of(document):
    """The first screen's sentences by their topics, and then the results in full."""
    blocks = list(document.opening)
    if document.sections[0].title == "The results in full":
        blocks += document.sections[0].blocks
    return dict(item for block in blocks if isinstance(block, Bullets) for item in block.items)
