"""Each way in which host code reaches a kernel or a variable, in one extension of three files."""

import os
import struct

import pytest
from extension.building import CONSTRUCTS, Loaded, build, kernels, routes

SOURCES = [CONSTRUCTS / name for name in ("kernels.cu", "other.cu", "by_address.cc")]
SEVEN = struct.pack("i", 7)
INVALID_VALUE, INVALID_CONFIGURATION, INVALID_SYMBOL, INVALID_FUNCTION = 1, 9, 13, 98

_loaded = {}


@pytest.fixture(params=["-O0 13000", "-O0 12040", pytest.param("-O3 13000", marks=pytest.mark.full)])
def sample(request, runtime, driver, tmp_path, tmp_path_factory, monkeypatch):
    """One copy for each level and release of the runtime serves all the tests, since it takes most of their time."""
    level, version = request.param.split()
    monkeypatch.setenv("STANDIN_RUNTIME", version)
    monkeypatch.setenv("CUKILN_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "constructs"))
    if request.param not in _loaded:
        _loaded[request.param] = Loaded(build(SOURCES, ldflags=[*runtime, "-s"], cuda_cflags=[level]), tmp_path)
    return _loaded[request.param]


def launched(driver, call, *sizes):
    """What the driver gets of the one launch that `call` makes."""
    driver.expect(sizes)
    try:
        assert call() == 0
    finally:
        driver.expect([])
    (event,) = driver.events("launch")
    return {**event, "parameters": [bytes.fromhex(text) for text in event["parameters"]]}


def test_the_routes_and_the_instances(sample):
    assert routes(sample.extension) == ["lazy", "lazy", "host"]
    names = kernels(sample.extension)
    assert {"plain", "unnamed<__half>", "outer::inner::c_in_namespace", "pack<int, char>"} <= set(names)
    assert not any("never_launched" in name for name in names)


def test_a_launch_has_its_configuration_and_converts_its_arguments(sample, driver):
    event = launched(driver, sample.launch_plain, 4, 8)
    assert (event["grid"], event["block"], event["shared"], event["stream"]) == ([2, 3, 1], [64, 1, 1], 16, 5)
    assert (event["symbol"], event["parameters"]) == ("_Z5plainid", [SEVEN, struct.pack("d", 1)])


@pytest.mark.parametrize(
    ("function", "symbol", "parameters"),
    [
        ("internal", "8internali", [SEVEN]),
        ("c_name", "c_name", [SEVEN]),
        ("c_in_namespace", "c_in_namespace", [SEVEN]),
        ("by_macro", "_Z8by_macroi", [SEVEN]),
        ("none", "_Z4nonev", []),
        ("overloaded", "_Z10overloadedf", [struct.pack("f", 1.5)]),
        ("struct", "_Z12takes_struct6Params", [struct.pack("i", 1)]),
        ("unnamed", "7unnamedI6__halfE", [struct.pack("e", 1)]),
        ("arguments", "9argumentsIlLin1ELb1EL4Mode1EE", [struct.pack("q", 7)]),
        ("pack", "_Z4packIJicEE", [SEVEN, b"a"]),
        ("with_template_function", "5twiceIiE", [bytes(8)]),
        ("with_function", "6thricef", [bytes(8)]),
        ("small", "_Z5smallIiE", [SEVEN]),
        ("special", "_Z7specialIcE", [b"a"]),
        ("twin", "_Z4twinIiEvT_", [SEVEN]),
        ("namesake", "8namesakeEi", [SEVEN]),
        ("instantiated", "_Z12instantiatedIiEvT_", [SEVEN]),
        ("from_table", "8internali", [SEVEN]),
        ("by_pointer", "7unnamedIiE", [SEVEN]),
        ("by_runtime", "8internali", [SEVEN]),
        ("cooperative", "c_name", [SEVEN]),
        ("ex", "7unnamedIiE", [SEVEN]),
        ("from_other_file", "_Z5plainid", [SEVEN]),
        ("from_host_file", "c_name", [SEVEN]),
    ],
)
def test_a_launch_reaches_its_kernel(sample, driver, function, symbol, parameters):
    event = launched(driver, getattr(sample, f"launch_{function}"), *map(len, parameters))
    assert symbol in event["symbol"]
    assert event["parameters"] == parameters
    assert routes(sample.extension) == ["lazy", "lazy", "host"]


def test_parameters_need_no_names_and_may_have_defaults(sample, driver):
    parameters = launched(driver, sample.launch_odd_parameters, 8, 4, 2, 8, 8, 4)["parameters"]
    assert parameters == [bytes(8), struct.pack("i", 1), bytes(2), bytes(8), bytes(8), SEVEN]


def test_host_code_keeps_the_functions_of_both_sides(sample):
    assert sample.host_functions() == 2 + 4 + 10


def test_errors_arrive_through_the_last_error(sample):
    is_old = os.environ["STANDIN_RUNTIME"] == "12040"
    for launch in (sample.launch_too_large, sample.launch_too_deep, sample.launch_too_wide):
        assert launch() == (INVALID_CONFIGURATION if is_old else INVALID_VALUE)
    assert sample.fail_after_another_library_took_an_error() == INVALID_VALUE
    assert sample.launch_plain() == 0
    assert sample.not_a_kernel() == INVALID_FUNCTION
    assert sample.copy_past_the_end() == INVALID_VALUE
    assert sample.copy_to_no_symbol() == INVALID_SYMBOL


def test_attributes_and_occupancy_are_of_the_kernel_that_is_launched(sample):
    assert sample.launch_much_shared() == INVALID_VALUE
    assert sample.allow_much_shared() == 0
    assert sample.launch_much_shared() == 0
    if os.environ["STANDIN_RUNTIME"] == "12040":
        assert sample.most_shared() == 100000
    assert sample.occupancy() == 2048 // 256


def test_a_static_constructor_can_use_a_kernel(sample):
    assert sample.launch_after_static_constructor() == 0


def test_instances_that_share_a_variable_share_a_module(sample, driver):
    assert launched(driver, sample.launch_writer)["library"] == launched(driver, sample.launch_reader)["library"]
    assert sample.counter_round_trip() == 41


def test_each_file_has_its_own_variables_and_instances(sample, driver):
    first, second = launched(driver, sample.launch_of_first_file), launched(driver, sample.launch_of_second_file)
    assert first["symbol"] == second["symbol"]
    assert first["library"] != second["library"]
    assert (sample.set_in_first_file(), sample.set_in_second_file(), sample.get_in_first_file()) == (0, 0, 11)
