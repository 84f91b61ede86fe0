"""What other versions stored."""

import difflib
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.findings import InputError
from engine.core.progress import Progress
from engine.project import migrations
from engine.project.file import open_project, save_project
from engine.report.chapters import chapters
from engine.report.earlier import earlier_methods_note
from tests.support.reports import results_for, unpacked, write_patients
from tests.support.schema import SNAPSHOT, present_schema

FORMAT_1 = Path(__file__).with_name("format-1")
SAMPLES = sorted(path.stem for path in FORMAT_1.glob("*.cpmval"))


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "study")


def rewrite(path, member, change):
    """`change` edits the JSON of the member, or of its first line, in place. Bytes replace the member."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if callable(change):
        first, *rest = members[member].splitlines() if member.endswith("l") else [members[member]]
        fields = json.loads(first)
        change(fields)
        change = b"\n".join([json.dumps(fields).encode(), *rest])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {member: change}).items():
            archive.writestr(name, content)
    return open_project(path, Progress())


def test_the_stored_schema_is_that_of_the_snapshot():
    changes = difflib.unified_diff(SNAPSHOT.read_text("utf-8").splitlines(), present_schema().splitlines(), n=0)
    changed = "\n".join(line for line in list(changes)[2:] if not line.startswith("@@"))
    assert not changed, (
        f"What a project stores has changed:\n{changed}\nUnless each change is a new field whose default does what "
        "earlier versions did, add a step to engine/project/migrations.py. Then renew the snapshot with:\n"
        "    python -m tests.support.schema"
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_format_1_is_saved_again_whole_with_no_absolute_path(samples, name):
    path = samples / f"{name}.cpmval"
    before = open_project(path, Progress())
    assert before.findings == ()
    save_project(before.project, path, Progress())
    after = open_project(path, Progress())
    assert json.loads(zipfile.ZipFile(path).read("project.json"))["format"] == 2
    assert after.project.results.methods == 1 and after.project.results.plan == after.project.plan
    assert [each.model_dump_json() for each in after.project.results.validations] == [
        each.model_dump_json() for each in before.project.results.validations
    ]
    content = unpacked(path.read_bytes())
    assert b"/studies/" not in content and samples.as_posix().encode() not in content


def test_a_step_reaches_the_plan_the_results_own_plan_and_every_validation(samples, monkeypatch):
    steps = migrations.STEPS[1]
    monkeypatch.setitem(steps, "plan", (*steps["plan"], lambda plan: plan.update(title=plan["title"] + "New")))
    monkeypatch.setitem(steps, "validation", (*steps["validation"], lambda one: one.update(footnotes=["Migrated"])))
    path = samples / "review.cpmval"
    for _ in range(2):  # The second time it is of format 2, and no step runs.
        project = open_project(path, Progress()).project
        assert (project.plan.title, project.results.plan.title) == ("New", "New")
        assert {one.footnotes for one in project.results.validations} == {("Migrated",)}
        save_project(project, path, Progress())


@pytest.mark.parametrize(
    ("member", "change", "words"),
    [
        ("results.json", b"{", "are damaged"),
        ("results.json", b"[]", "are damaged"),
        ("results.json", lambda fields: fields.pop("plan"), "are damaged"),
        ("results.json", lambda fields: fields.update(format=3), "newer version"),
        ("validations.jsonl", lambda fields: fields.update(flow=7), "are damaged"),
        ("validations.jsonl", b"\xff\xfe", "are damaged"),
    ],
)
def test_the_plan_opens_whatever_has_happened_to_the_results(samples, member, change, words):
    plan = open_project(samples / "develop.cpmval", Progress()).project.plan
    opened = rewrite(samples / "develop.cpmval", member, change)
    assert (opened.project.plan, opened.project.results) == (plan, None)
    assert [words in finding.message for finding in opened.findings] == [True]


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("project.json", lambda fields: fields["plan"]["options"].update(novelty=1)),
        ("results.json", lambda fields: fields.update(novelty=1)),
        ("validations.jsonl", lambda fields: fields["performances"][0]["measures"][0]["result"].update(novelty=1)),
    ],
)
def test_an_unknown_field_is_passed_over_and_named(samples, member, change):
    before = open_project(samples / "develop.cpmval", Progress()).project
    opened = rewrite(samples / "develop.cpmval", member, change)
    assert opened.project.results.model_dump_json() == before.results.model_dump_json()
    assert ["passed over: novelty." in finding.message for finding in opened.findings] == [True]


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("gbsg", {"Censoring", "Updating"}),
        ("inside", {"imputed"}),
        ("pool", set()),
        ("develop", {"Censoring", "imputed", "Verdicts", "Cross-validation"}),
    ],
)
def test_earlier_results_open_with_a_note_on_the_methods_that_concern_them(name, topics):
    results = open_project(FORMAT_1 / f"{name}.cpmval", Progress()).project.results
    note = earlier_methods_note(results)
    assert {
        word for word in ("Censoring", "imputed", "Verdicts", "Updating", "Cross-validation") if word in note
    } == topics
    assert (chapters(results)[0].sections[0].blocks[0].text == note) == bool(topics)


def test_present_results_have_no_such_note(tmp_path):
    results = results_for(write_patients(tmp_path / "patients.csv", n=150, missing=True), resamples=0)
    assert not earlier_methods_note(results) and earlier_methods_note(results.replace(methods=1))


@given(st.data())
def test_a_project_with_spoilt_bytes_opens_or_is_refused_in_words(tmp_path_factory, data):
    content, path = (
        bytearray((FORMAT_1 / "inside.cpmval").read_bytes()),
        tmp_path_factory.getbasetemp() / "spoilt.cpmval",
    )
    # The zip's own directory is at its end.
    places = st.integers(0, len(content) - 1) | st.integers(len(content) - 300, len(content) - 1)
    for place in data.draw(st.lists(places, min_size=1, max_size=3)):
        content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        assert open_project(path, Progress()).project.plan.models[0].name == "Logistic"
    except InputError as error:
        assert error.finding.code in ("damaged-project", "cannot-open-project", "project-too-large")
