"""A ledger's sum telescopes, so it proves little. Here each term is worked out another way, or held in tight bounds."""

import heapq
import math

import numpy as np
import pytest
from scipy import stats

import shannoncode as sc
from tests.reference import frames
from tests.reference.parts import CDF
from tests.samples import ENGLISH, SOURCE, drawn, noise, prose

INPUTS = {"text": ENGLISH, "long": prose(100_000), "skewed": drawn(0.6 ** np.arange(12), 30_000)}
each_input = pytest.mark.parametrize("data", INPUTS.values(), ids=INPUTS)


def counts_of(data):
    return np.bincount(np.frombuffer(data, np.uint8), minlength=256)


def ledger_of(data, method, model=None):
    """With the checks that hold for every method."""
    ((coding,), file) = sc.report(data, model, [method]).methods, sc.compress(data, method, model=model)
    ledger, (block,) = coding.ledger, frames.blocks(file)
    assert ledger.entropy == pytest.approx(len(data) * stats.entropy(counts_of(data), base=2))
    assert ledger.total == pytest.approx(8 * len(file))
    assert 0 <= ledger.framing - 8 * (len(file) - len(block.payload)) <= 8 * 64  # the payload's own parameters
    if model is None and method.startswith("ans"):  # 3 bytes for each lane's last state, and 0.2% for their narrowness
        assert 0 <= ledger.coder < 24 * 2 ** (block.payload[0] >> 2 & 7) + 0.002 * ledger.ideal
    elif method.startswith("arithmetic"):  # the end of each of up to 8 lanes
        assert 0 <= ledger.coder < 9 * (1 if len(data) < 2**13 else 4 if len(data) < 2**16 else 8)
    return ledger


def huffman_bits(counts):
    heap, bits = sorted(counts[counts > 0].tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        bits += merged
    return bits


def bits_at_order_1(data):
    values = np.frombuffer(data, np.uint8).astype(int)
    pairs = np.bincount(values[:-1] * 256 + values[1:], minlength=65536).reshape(256, 256)
    return sum(row.sum() * stats.entropy(row, base=2) for row in pairs if row.any())


@each_input
def test_huffman_rounds_to_whole_bits(data):
    ledger, optimal = ledger_of(data, "huffman"), huffman_bits(counts_of(data))
    assert (ledger.context, ledger.mismatch) == pytest.approx((0, 0), abs=1e-6)
    assert -1e-6 <= ledger.ideal + ledger.rounding - optimal <= 0.003 * optimal  # for codewords of 11 bits at most
    assert 0 <= ledger.coder <= 8 + 24 * (len(data) >> 11)


@each_input
@pytest.mark.parametrize(("method", "rounding"), [("arithmetic", 0.0002), ("ans", 0.002)])
def test_order_0_tables(data, method, rounding):
    ledger = ledger_of(data, method)
    assert (ledger.context, ledger.mismatch) == pytest.approx((0, 0), abs=1e-6)
    assert 0 < ledger.rounding < rounding * ledger.entropy
    assert 0 < ledger.model < 8 * 1.5 * len(set(data))


@pytest.mark.parametrize("data", [ENGLISH, INPUTS["long"]], ids=["text", "long"])
@pytest.mark.parametrize("method", ["arithmetic", "ans"])
def test_tables_for_contexts(data, method):
    first, second = ledger_of(data, f"{method}-o1"), ledger_of(data, f"{method}-o2")
    assert first.ideal == pytest.approx(bits_at_order_1(data), rel=0.001)  # each lane starts with no context
    assert second.ideal < first.ideal
    for ledger in (first, second):
        assert 0 < ledger.rounding < 0.006 * ledger.ideal


@each_input
@pytest.mark.parametrize("method", ["bwt", "mix"])
def test_an_adaptive_method_states_what_its_range_coder_was_given(data, method):
    ledger = ledger_of(data, method)
    assert (ledger.rounding, ledger.mismatch) == (0, 0)
    assert 0 <= ledger.model <= 8 * 64 * (method == "mix")  # the code tree of its bytes
    assert 0 <= ledger.coder < 2 * 9


def test_matches_save_the_entropy_of_what_they_cover():
    (coding,) = sc.report(noise(5000) * 3, methods=["lz"]).methods
    assert coding.matches_saved == pytest.approx(coding.ledger.entropy - 8 * 5000, abs=16)
    assert 16 < coding.matches_cost < 100


def test_a_stored_block_is_a_code_of_8_bits():
    ledger = ledger_of(noise(999), "ans")
    assert (ledger.ideal + ledger.rounding, ledger.coder, ledger.model) == pytest.approx((8 * 999, 0, 0))


@each_input
@pytest.mark.parametrize("method", ["huffman", "arithmetic", "ans"])
def test_a_supplied_table(data, method):
    model, counts = sc.models.train([SOURCE, data[:3000]], 0), counts_of(data)
    ledger, q = ledger_of(data, method, model), counts_of(SOURCE) + counts_of(data[:3000]) + 0.5
    assert ledger.mismatch == pytest.approx(len(data) * stats.entropy(counts, q, base=2))
    assert (ledger.context, ledger.model) == (0, 0)
    if method == "huffman":
        assert ledger.ideal + ledger.rounding == pytest.approx(round(ledger.ideal + ledger.rounding), abs=1e-6)
        assert 0 <= ledger.coder <= 8 + 24 * (len(data) >> 11)
        return
    cdf = CDF([round(weight * 2**30) for weight in q / q.sum()], 31)
    given = sum(counts[byte] * math.log2(2**31 / cdf.frequency(byte)) for byte in set(data))
    assert ledger.ideal + ledger.rounding == pytest.approx(given, abs=1e-6 if method == "ans" else 0.01)
    assert 0 < ledger.coder < (40 if method == "ans" else 9 * 8)


@pytest.mark.parametrize(("coder", "most"), [("arithmetic", 9), ("ans", 40)])
def test_a_supplied_model_with_contexts_is_its_integer_table(coder, most):
    data, model = INPUTS["long"], sc.models.train(ENGLISH, 1)
    in_file, in_message = ledger_of(data, coder, model), sc.itemise(data, model, coder)
    for ledger in (in_file, in_message):
        assert ledger.entropy + ledger.context == pytest.approx(bits_at_order_1(data) * len(data) / (len(data) - 1))
        assert abs(ledger.rounding) < 1e-6
        assert 0 <= ledger.coder < most
    assert in_file.coder == pytest.approx(in_message.coder, abs=1e-6)


def test_a_message_rounds_a_very_unlikely_symbol_up():
    ledger = sc.itemise([0] * 9 + [1], sc.models.Categorical([1, 2**-100]))
    assert (ledger.ideal, ledger.rounding) == pytest.approx((100, 31 - 100), abs=1e-6)
    assert 0 <= ledger.coder < 9


def test_one_symbol_is_not_a_plural():
    assert "1 symbol in" in str(sc.itemise([0], sc.models.Categorical([0.5, 0.5])))


def test_rans_writes_nothing_for_a_last_run_of_the_first_symbol():
    """Its state starts at 0, which that symbol leaves as it is. The header's length says how many there were."""
    alone, padded = (sc.itemise(b"text" + bytes(zeros), "uniform", "ans") for zeros in (0, 3000))
    assert padded.coder == pytest.approx(alone.coder - 8 * 3000)
