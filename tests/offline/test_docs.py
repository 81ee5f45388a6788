"""The manual's links, and the options and pages that it or the source names."""

import re

from support.case import ROOT, Case

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    """Yields the file and the anchor of each link that stays in the repository."""
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_in_examples(page):
    """Yields each tfbundle command of the page's code blocks, with its long options."""
    for block in re.findall(r"(?ms)^```(?:sh|console)$(.*?)^```", page.read_text()):
        for name, rest in re.findall(r"(?m)^(?:\$ |srun \S+ )?tfbundle (\w+)([^#|\n]*)", block):
            yield name, re.findall(r"(?<= )--[\w-]+", rest)


class Docs(Case):
    def test_every_link_and_anchor_resolves(self):
        for page in PAGES:
            for file, anchor in links(page):
                self.assertTrue(file.exists(), f"{page.name} links {file}")
                if anchor:
                    self.assertIn(anchor, anchors(file), f"{page.name} links {file.name}")

    def test_the_readme_links_every_page(self):
        readme = ROOT / "README.md"
        self.assertEqual({readme}, set(PAGES) - {file for file, _ in links(readme)})

    def test_every_page_that_the_source_names_exists(self):
        files = []
        for top in ("builder", "runtime-check", "recipes", "tools"):
            files += [path for path in (ROOT / top).rglob("*") if path.is_file()]
        named = {name for f in files for name in re.findall(rb"docs/[\w-]+\.md", f.read_bytes())}
        self.assertIn(b"docs/recipes.md", named)
        self.assertEqual([], [name for name in named if not (ROOT / name.decode()).exists()])

    def test_every_source_file_that_the_developer_pages_name_exists(self):
        for page in (ROOT / "CONTRIBUTING.md", ROOT / "docs/architecture.md"):
            for name in re.findall(r"`([\w-]+/[\w/-]+\.(?:[ch]|py|json|txt))`", prose(page)):
                found = (ROOT / name).exists() or (ROOT / "builder" / name).exists()
                self.assertTrue(found or "NAME" in name, f"{page.name} names {name}")

    def test_every_example_uses_options_that_its_command_has(self):
        examples = [example for page in PAGES for example in commands_in_examples(page)]
        helps = {name: self.tfbundle(name, "--help").stdout for name in dict(examples)}
        self.assertIn("build", helps)
        for name, options in examples:
            for option in options:
                self.assertIn(option, helps[name].split(), f"tfbundle {name}")
