"""Runs a workload in this process, as a worker would."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from mangekyo.gpu.dialect import Source
from mangekyo.measure.cases import tests_of as _tests_of
from mangekyo.measure.options import Budget
from mangekyo.measure.trial import refusal, trial
from mangekyo.workloads.catalogue import built_in


class InProcess:
    def __init__(self, gpu):
        self.gpu = gpu

    def device(self, *arguments):
        return self.gpu

    def emit(self, event):
        pass

    def still_alive(self):
        pass


def outcome_of(gpu, workload, *, picture=False, **options):
    """Skips the test where the API lacks a feature. With no size, the smallest of the ladder."""
    if built_in()[workload].draws != "never":
        options.setdefault("resolution", "320x180")
    test = _tests_of({"workload": workload, **options})[0]
    if reason := refusal(test, gpu.adapter.backend):
        pytest.skip(reason)
    test = replace(test, ladder=test.ladder[-1:])
    outcome = trial(InProcess(gpu), gpu.adapter, test, 0, Budget(frames=5, warmup=0), picture)
    if "here has no" in outcome.fields.get("reason", ""):
        pytest.skip(outcome.fields["reason"])
    return outcome


def assert_verified(gpu, workload, **options):
    fields = outcome_of(gpu, workload, **options).fields
    assert fields["status"] == "ok", fields["reason"]
    assert fields["verified"]
    assert 0 < fields["ci95"][0] <= fields["score"] <= fields["ci95"][1]
    return fields


@contextmanager
def edited_kernels(old, new):
    """Changes the text of every kernel file that holds `old`."""
    read, edits = Source.read, []

    def edit(path):
        source = read(path)
        edits.append(old in source.text)
        return replace(source, text=source.text.replace(old, new))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Source, "read", edit)
        yield
    assert any(edits), f"no kernel holds {old!r}"


def assert_caught(gpu, workload, old, new, **options):
    with edited_kernels(old, new):
        fields = outcome_of(gpu, workload, **options).fields
    assert fields["status"] == "wrong", fields.get("reason")
    assert "score" not in fields
