"""The header, the source, and for a mission with on-board functions their test vectors."""

import importlib.metadata
import re
import textwrap
import unicodedata
from pathlib import Path
from typing import Any

import jinja2

from perilune.core.outputs import MARK
from perilune.exports.c_code import TYPES, Source, literal, wrapped
from perilune.exports.c_names import check_members
from perilune.exports.graph import Node, kind_of
from perilune.exports.interface import Interface
from perilune.exports.onboard import Computer, Fields, Vector, key_in
from perilune.exports.policies import CENTRED, OBSERVATION

VECTORS_ENDING = "_test.c"
SHARE_TOLERANCE = 1e-4  # of a value's largest size in the flight; actions have their own


def c_files(
    stem: str, action: Node, interface: Interface, computer: Computer | None, vectors: list[Vector]
) -> dict[str, str]:
    """Each file's text, by what follows the stem in its name."""
    prefix = re.sub(r"\W", "_", stem)
    prefix = prefix if prefix[0].isalpha() else f"policy_{prefix}"
    source = Source()

    def body(outputs: dict[str, Node], *parameters: str) -> str:
        text = source.body(outputs)
        unused = [name for name in parameters if not re.search(rf"\b{name}\b", text)]
        return "".join(f"    (void) {name};\n" for name in unused) + text

    target = "return" if interface.is_discrete else "action"
    action = action if interface.is_discrete else action.astype(float).reshape(-1)
    act = body({target: action}, CENTRED if interface.centre else OBSERVATION)
    context: dict[str, Any] = {"act": act, "onboard": None}
    if interface.centre:
        source.table_bytes += 8 * len(interface.centre)
        source.stack_bytes += 4 * len(interface.centre)
    if computer:
        onboard = computer.onboard
        memory = ("memory",) if onboard.memory else ()
        commands = computer.command() if onboard.command else {}
        triggers = {name: body(computer.trigger(name), "sensors") for name in onboard.triggers}
        observe = body(computer.observe(), "sensors", *memory)
        command = body(commands, "sensors", "action", *memory) if commands else ""
        # A team need not supply what nothing reads.
        read = set(re.findall(r"sensors->(\w+)", "".join([observe, command, *triggers.values()])))
        vectors = [
            each._replace(
                sensors={name: each.sensors[name] for name in each.sensors if name in read}
            )
            for each in vectors
        ]
        first = vectors[0]
        check_members([*first.sensors, *first.memory, *first.commands], triggers)
        context |= {"onboard": onboard, "observe": observe, "command": command}
        context |= {"triggers": triggers, "vectors": vectors, "tolerances": _tolerances(vectors)}
    context |= {"stem": stem, "p": prefix, "P": prefix.upper(), "source": source}
    context |= {"interface": interface, "version": importlib.metadata.version("perilune")}
    templates = _templates()
    return {
        ending: templates.get_template(f"policy{ending}.jinja").render(context, mark=MARK)
        for ending in (".h", ".c", VECTORS_ENDING)[: 3 if computer else 2]
    }


def _tolerances(vectors: list[Vector]) -> dict[str, Fields]:
    return {
        part: {
            name: SHARE_TOLERANCE * max(1.0, *(abs(getattr(each, part)[name]) for each in vectors))
            for name in getattr(vectors[0], part)
        }
        for part in ("commands", "next_memory", "triggers")
    }


def _comment(text: str, indent: str = "") -> str:
    """ASCII that cannot end the comment, open another, or make a trigraph."""
    text = text.translate(str.maketrans({"°": " deg", "±": "+-", "−": "-", "·": " ", "×": "x"}))
    text = unicodedata.normalize("NFKC", " ".join(text.split()))
    text = re.sub(r"[^ -~]|[\\?]|\*(?=/)|(?<=/)\*", "_", text)
    return f"\n{indent}".join(textwrap.wrap(text, 92 - len(indent))) if indent else text


def _initialiser(values: Fields | list[float]) -> str:
    numbers = list(values.values()) if isinstance(values, dict) else values
    text = wrapped([literal(number, kind_of(number)) for number in numbers], " " * 9)
    return f"{{{text.lstrip()}}}"


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "comment": _comment,
        "literal": literal,
        "key_in": key_in,
        "initialiser": _initialiser,
        "c_type": lambda value: TYPES[kind_of(value)],
    }
    return templates
