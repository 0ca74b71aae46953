"""What can be checked of every page without running it."""

import ast
import inspect
import pkgutil
import re
import shlex
import tomllib

import pytest

import landshift
from landshift.cli.app import app
from tests.docs import reference
from tests.docs.pages import PAGES, ROOT, blocks, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
RECIPES = sorted((ROOT / "recipes").rglob("*.toml"))


def command_lines(script):
    for line in script.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^ *|bin/|-m )landshift (.*)", line):
            yield shlex.split(re.split(r" [|&>]", found[1])[0], comments=True)


def parse(arguments):
    app.parse_args(arguments, exit_on_error=False, print_error=False)


@each_page
def test_commands_parse(page):
    for block in blocks(page, "sh"):
        for arguments in command_lines(block.code):
            parse(arguments)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_the_commands_at_the_head_of_a_recipe_parse(recipe):
    script = "\n".join(re.findall(r"^#   +(.*)", recipe.read_text("utf-8"), re.MULTILINE))
    for arguments in command_lines(script.replace("$LLM", "--endpoint URL --llm NAME")):
        parse(arguments)


@each_page
def test_flags_in_the_text_exist_and_belong_to_the_command_beside_them(page):
    flags = {name: {flag for one in arguments for flag in one.names} for name, _, arguments in reference.commands()}
    of_others = {"--help", "--version", "--jinja", "--enable-auto-tool-choice"}
    of_benchmarks = {"--data", "--yardstick", "--inputs", "--runs", "--small"} if page.stem == "benchmarks" else set()
    for span in re.findall(r"`([^`]+)`", prose(page)):
        span = span.removeprefix("landshift ")
        named = [known for name, known in flags.items() if span.startswith(f"{name} ")]
        if named or span.startswith("--"):
            known = of_others.union(of_benchmarks, *(named or flags.values()))
            assert set(re.findall(r"(?<!\S)--[a-z-]+", span)) <= known, span


@each_page
def test_python_compiles_and_its_calls_fit_the_real_functions(page):
    names = {"landshift": "landshift"}
    for block in blocks(page, "python"):
        for node in ast.walk(ast.parse(block.code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("landshift"):
                for alias in node.names:
                    names[alias.name] = f"{node.module}.{alias.name}"
                    pkgutil.resolve_name(names[alias.name])
            elif isinstance(node, ast.Call) and re.fullmatch(r"[\w.]+", called := ast.unparse(node.func)):
                first, dot, rest = called.partition(".")
                if first in names:
                    signature = inspect.signature(pkgutil.resolve_name(names[first] + dot + rest))
                    signature.bind_partial(
                        *node.args, **{keyword.arg: None for keyword in node.keywords if keyword.arg}
                    )


@each_page
def test_toml_parses(page):
    for block in blocks(page, "toml"):
        assert tomllib.loads(block.code)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
    for path in re.findall(r"`((?:recipes|tests|docs)/[\w./-]*)`", prose(page)):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", prose(ROOT / "README.md")))
    assert listed == {page.name for page in PAGES if page.parent.name == "docs"}


def test_the_reference_is_that_of_today_s_commands():
    assert reference.PAGE.read_text("utf-8") == reference.fresh_page(), "Run `make reference`."


def test_the_reference_has_every_public_name_and_variable():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "src").rglob("*.py"))
    text = reference.PAGE.read_text("utf-8")
    for name in [*landshift.__all__, *pkgutil.resolve_name("landshift.nn").__all__]:
        assert re.search(rf"`(nn\.)?{name}[`(]", text), name
    for variable in re.findall(r'"((?:LANDSHIFT|OPENAI)_[A-Z_]+)"', source):
        assert f"`{variable}`" in text


@pytest.mark.parametrize(
    ("constant", "wording"),
    [
        ("imagery.header.MAX_SIDE_PX", "{:,} pixels a side"),
        ("imagery.header.MAX_PIXELS", "{:,} in all"),
        ("imagery.header.MAX_BANDS", "{} bands"),
        ("imagery.products.catalogue.MAX_SCENES", "{} scenes"),
        ("imagery.products.listing.MAX_FILES", "{:,} files"),
        ("imagery.vectors.MAX_FEATURES", "{:,} features"),
        ("pipeline.batch.pairs.MOST_PAIRS", "| `batch` | {:,} pairs"),
        ("pipeline.series.stack.MOST_DATES", "{} dates"),
        ("assessment.reference.MOST_POINTS", "{:,} points"),
        ("assessment.class_map.MOST_ZONES", "{:,} zones"),
        ("pipeline.resources.MAX_WORKERS", "| `--workers` | {}"),
        ("detectors.anychange.points.MOST_POINTS", "{} clicks"),
        ("agent.conversation.LONGEST_QUESTION", "{:,} characters"),
        ("agent.planner.planner.MOST_STEPS", "{} steps"),
        ("datasets.synthetic.synth.MOST_PAIRS", "| `synth` | {:,} pairs"),
        ("datasets.rule_captions.MAX_MASK_PX", "{:,} pixels to a pair"),
        ("experiments.tune.tune.MOST_TRIALS", "{:,} trials"),
        ("experiments.compare.study.MOST_RUNS", "{:,} runs"),
    ],
)
def test_the_limits_are_the_source_s(constant, wording):
    assert wording.format(pkgutil.resolve_name(f"landshift.{constant}")) in prose(ROOT / "docs/limits.md")
