"""Programs, scripts and configs written for release 0.1 work as they did."""

import shutil

import pytest

import recourse_assets as ra
from recourse_assets_tests.release import observing, program
from recourse_assets_tests.release.observing import FIXTURES, assert_still_holds, plain, released

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("part", program.PARTS)
def test_a_program_gets_the_same_results(lender, part):
    assert_still_holds(released("results")[part.__name__], plain(part()))


def test_every_command_keeps_its_flags(workspace):
    for command, flags in released("commands").items():
        assert set(flags) <= set(observing.flags(workspace, command)), command


def test_the_definitions_keep_their_names(workspace):
    today = observing.dagster_names()
    for kind, names in released("definitions").items():
        assert set(names) <= set(today[kind])


def test_every_config_key_is_still_taken(workspace):
    shutil.copy(FIXTURES / "every_key.toml", workspace.config)
    assert ra.load_dataset("german").config.allocation.lam == 0.1


@pytest.mark.parametrize("dataset", observing.BUNDLED)
def test_the_bundled_datasets_keep_their_pairs_and_prompts(workspace, loopback_api, dataset):
    """Users have paid for answers to these. If this fails, restore the draws or the prompt."""
    digests = observing.question_digests(workspace, loopback_api, dataset, reply="reasoning")
    assert digests == released("questions")[dataset]
