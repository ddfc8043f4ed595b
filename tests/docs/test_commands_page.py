"""The reference of commands is written from the parser, and the manual's commands fit it."""

import argparse
import re
import shlex

from respell.cli.arguments import build_parser

INTRODUCTION = """# Commands

<!-- Written from the parser by: RESPELL_REWRITE_DOCS=1 ./run test tests/docs -->

`respell COMMAND --help` describes the same options. Brackets mark what is optional, and `...`
takes several values. [The guide](../guide/letter.md) has examples.
"""


def spelled(action):
    value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
    value = {0: "", "+": f"{value}..."}.get(action.nargs, value)
    return " ".join(filter(None, [*action.option_strings[:1], value]))


def usage(parser, actions):
    needed = [action for action in actions if action.required or not action.option_strings]
    parts = [spelled(one) if one.required else f"[{spelled(one)}]" for one in needed]
    for group in parser._mutually_exclusive_groups:
        if group.required:
            parts.append(f"({' | '.join(map(spelled, group._group_actions))})")
    return " ".join([parser.prog, *parts, *["[OPTIONS]"] * (len(actions) > len(parts))])


def item(action):
    long_names = "".join(f" or `{name}`" for name in action.option_strings[1:])
    return f"- `{spelled(action)}`{long_names}: {action.help}."


def reference():
    commands = next(
        action.choices
        for action in build_parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    blocks, described_under = [], {}
    # normalize has most of the options that commands share, and each is described only once.
    for name, parser in sorted(commands.items(), key=lambda command: command[0] != "normalize"):
        actions, own, shared = parser._actions[1:], [], {}  # The first action is --help.
        for action in actions:
            if (first := described_under.setdefault(item(action), name)) == name:
                own.append(item(action))
            else:
                shared.setdefault(first, []).append(f"`{spelled(action).split()[0]}`")
        blocks += [f"## {name}", f"```\n{usage(parser, actions)}\n```", parser.description]
        blocks += ["\n".join(own)] * bool(own)
        blocks += [f"As for [{x}](#{x}): {', '.join(names)}." for x, names in shared.items()]
    return INTRODUCTION + "".join(f"\n{block}\n" for block in blocks)


def test_the_reference_is_what_the_parser_says(root, hold_against):
    hold_against(root / "docs/reference/commands.md", reference())


def test_the_commands_that_are_not_run_can_be_parsed(root):
    pages = "".join(page.read_text("utf-8") for page in root.glob("docs/*/*.md"))
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", pages))
    commands = re.findall(r"(?m)^(?:\./run )?respell (.*)", blocks)
    assert commands
    for command in commands:
        build_parser().parse_args(shlex.split(command, comments=True))
