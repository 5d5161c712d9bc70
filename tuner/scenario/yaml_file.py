"""Read YAML into nodes. Working from the parser's events keeps each value as it was typed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from tuner.errors import InputError
from tuner.scenario.node import Node
from tuner.scenario.text_files import read_text
from tuner.space.values import Value, typed

MAX_BYTES = 5 * 10**6
MAX_DEPTH = 20
MAX_NODES = 300_000  # counting what aliases repeat

_QUOTE = "Quote a value that starts with *, {, !, %, & or @, or that holds a colon and a space."


def read_yaml(path: Path) -> Node:
    return parse_yaml(read_text(path, MAX_BYTES), path)


def parse_yaml(text: str, path: Path | None = None, key: str = "") -> Node:
    """`path` and `key` say where the text came from, for messages."""
    text = text.replace("\xa0", " ")  # text pasted from a web page has no-break spaces
    try:
        return _Builder(yaml.parse(text, yaml.CSafeLoader), path).document(key)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "flow" in (error.context or "") else error.problem_mark
        line = mark.line + 1 if mark else 1
        has_tab = "\t" in "".join(text.split("\n")[line - 1 : line])
        remedy = "Indent with spaces, not tabs." if has_tab else f"Check the layout. {_QUOTE}"
        raise InputError(f"not valid YAML ({error.problem})", remedy, path, line, key) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError("there is a control character here", "Remove it.", path, line) from None


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], path: Path | None) -> None:
        self.events, self.path = events, path
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.size = 0

    def document(self, key: str) -> Node:
        roots = [
            self.node(next(self.events), key, 0)
            for event in self.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.content is not None]
        if not roots:
            raise InputError("the file is empty", "`tune init` writes an example.", self.path, 1)
        if len(roots) > 1:
            raise roots[1].error("a second document starts here", "Remove the --- above.")
        return roots[0]

    def node(self, event: yaml.Event, key: str, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent) and event.start_mark
        node = Node(None, self.path, event.start_mark.line + 1, key)
        size_before = self.size
        self.size += 1
        if depth > MAX_DEPTH:
            raise node.error(f"nested over {MAX_DEPTH} levels deep", "Flatten it.")
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise node.error("YAML tags are not supported", _QUOTE)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise node.error(f"*{event.anchor} is not defined above", _QUOTE)
            original, size = self.anchors[event.anchor]
            node = replace(node, content=original.content)
            self.size += size
        elif isinstance(event, yaml.ScalarEvent):
            if event.style or event.tag:
                node = replace(node, content=Value(event.value, event.value))
            elif event.value:
                node = replace(node, content=typed(event.value))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = replace(node, content=[self.node(e, key, depth + 1) for e in self.children()])
        else:
            node = replace(node, content=self.mapping(key, depth))
        if self.size > MAX_NODES:
            remedy = "Move long lists to files, and use fewer aliases."
            raise node.error(f"over {MAX_NODES} values, counting what aliases repeat", remedy)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = node, self.size - size_before
        return node

    def children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, key: str, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for event in self.children():
            label = self.node(event, key, depth + 1)
            name = label.text()
            child = self.node(next(self.events), f"{key}.{name}" if key else name, depth + 1)
            child = replace(child, line=label.line)
            if name in entries:
                problem = f"this key is already on line {entries[name].line}"
                raise child.error(problem, "Remove one of them.")
            if name == "<<":
                for source in child.items():
                    merged = source.entries() | merged
            else:
                entries[name] = child
        return merged | entries
