"""Writes the commands' part of docs/reference.md from the command line itself: `make reference`.

cyclopts' own Markdown repeats each shared option under every command, and is more than twice as long.
"""

from collections import defaultdict
from inspect import Parameter

from landshift.cli.app import app
from tests.docs.pages import ROOT

PAGE = ROOT / "docs/reference.md"
MARK = "<!-- `make reference` writes all that follows, from the commands' own help. -->\n"


def commands(group=app, path=()):
    """Each command's name, with its help and its arguments."""
    for name in group:
        if name.startswith("-"):
            continue
        if (command := group[name]).default_command is None:
            yield from commands(command, (*path, name))
            continue
        found = command.assemble_argument_collection(default_parameter=app.default_parameter, parse_docstring=True)
        yield " ".join((*path, name)), command.help, [argument for argument in found if argument.show]


def fresh_page():
    parts, homes = [PAGE.read_text("utf-8").partition(MARK)[0] + MARK], {}
    for name, text, arguments in commands():
        rows, shared = [], defaultdict(list)
        for argument in arguments:
            row = _row(argument)
            if argument.name.startswith("-") and not argument.required and homes.setdefault(row, name) != name:
                shared[homes[row]].append(f"`{_names(argument)[0]}`")
            else:
                rows.append(row)
        usage = " ".join(["landshift", name, *filter(None, map(_usage, arguments))])
        parts.append(f"### {name}\n\n`{usage}`\n\n{' '.join(text.partition('Args:')[0].split())}\n")
        if rows:
            parts.append("\n".join(["| Argument | Default | Meaning |", "|---|---|---|", *rows, ""]))
        if shared:
            also = (
                f"As for [`{home}`](#{home.replace(' ', '-')}): {', '.join(same)}." for home, same in shared.items()
            )
            parts.append("\n".join([*also, ""]))
    return "\n".join(parts)


def _names(argument):
    return argument.negatives if argument.field_info.default is True else argument.names


def _usage(argument):
    if argument.name.startswith("-"):
        return argument.required and f"{argument.names[-1]} {argument.name[2:].upper()}"
    more = "…" * (argument.field_info.kind is Parameter.VAR_POSITIONAL)
    return argument.name if argument.required else f"[{argument.name}{more}]"


def _row(argument):
    default = argument.field_info.default
    shown = "" if isinstance(default, bool) or default in (None, (), Parameter.empty) else f"`{default}`"
    meaning = " ".join(argument.parameter.help.split()).replace("|", r"\|")
    if default is True:
        meaning = f"Do not {meaning[0].lower()}{meaning[1:]}"
    if any(choice not in meaning for choice in argument.get_choices() or ()):
        meaning += f" One of {', '.join(argument.get_choices())}."
    return f"| {', '.join(f'`{name}`' for name in _names(argument))} | {shown} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(fresh_page(), "utf-8")
