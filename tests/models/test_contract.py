"""Every kind of model through every call. Each comes with its probabilities, worked out here in plain Python."""

import copy
import io
import math
import pickle
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shannoncode as sc
from shannoncode.analysis.page_data import page_data
from shannoncode.models import Adaptive, Categorical, Gaussian, Laplace, Logistic, Markov, Mixture
from shannoncode.render.json import to_json
from tests.reference.models import Model as ReferenceModel
from tests.samples import run

RANDOM = np.random.default_rng(0)
DATA = bytes(RANDOM.choice(list(b"abcd"), 200, p=[0.5, 0.3, 0.15, 0.05]).repeat(RANDOM.integers(1, 3, 200)).tolist())
TEXT, N = DATA.decode(), len(DATA)
TABLE = {"a": 0.4, "b": 0.3, "c": 0.2, "d": 0.1}
ROW, ROWS = RANDOM.dirichlet(np.bincount(list(DATA), minlength=256) + 0.5), RANDOM.dirichlet(np.ones(101), N)
MATRIX, MEANS = RANDOM.dirichlet(np.ones(101), 101), RANDOM.uniform(96, 101, N)
PAIRS = RANDOM.dirichlet([1, 1], N)
NESTED = {a: {b: 0.7 if a == b else 0.1 for b in "abcd"} for a in "abcd"}
TRAINED, PLAIN, LEARNER = sc.models.train(DATA[::-1], 2), sc.models.train(DATA, 0), Adaptive(256, 1)
REFERENCE, STATIONARY = ReferenceModel(TRAINED.to_bytes()), np.linalg.matrix_power(MATRIX, 64)[0]


class Case(NamedTuple):
    model: Any
    symbols: Any
    probability: Any  # of the symbol at a place
    in_files: bool = False
    order: int | None = 0


def counted(size, order, alpha):
    def probability(at):
        followers = [DATA[end] for end in range(order, at) if DATA[end - order : end] == DATA[at - order : at]]
        return (followers.count(DATA[at]) + alpha) / (len(followers) + size * alpha)

    return probability


def backed_off(at):
    return REFERENCE.row(DATA[max(at - 2, 0) : at]).frequency(DATA[at]) / 2**15


def by_matrix(at):
    return (MATRIX[DATA[at - 1]] if at else STATIONARY)[DATA[at]]


def rounded(law, at):
    return law.cdf(DATA[at] + 0.5) - law.cdf(DATA[at] - 0.5)


def after(so_far):
    return NESTED[so_far[-1]] if so_far else TABLE


CASES = {
    "Distribution": Case(sc.Distribution(TABLE), TEXT, lambda at: TABLE[TEXT[at]], True),
    "Categorical of a mapping": Case(Categorical(TABLE), TEXT, lambda at: TABLE[TEXT[at]], True),
    "one row": Case(Categorical(ROW), DATA, lambda at: ROW[DATA[at]], True),
    "one row of logits": Case(Categorical.from_logits(np.log(ROW) + 9), DATA, lambda at: ROW[DATA[at]], True),
    "one row of counts": Case(Categorical.from_counts(ROW * 77), DATA, lambda at: ROW[DATA[at]], True),
    "trained at order 0": Case(PLAIN, DATA, lambda at: (DATA.count(DATA[at]) + 0.5) / (N + 128), True),
    "trained at order 2": Case(TRAINED, DATA, backed_off, True, 2),
    "Adaptive": Case(Adaptive(256), DATA, counted(256, 0, 0.5)),
    "Adaptive on letters": Case(Adaptive("dcba", 2, 1), TEXT, counted(4, 2, 1), order=2),
    "Markov of a matrix": Case(Markov(MATRIX), DATA, by_matrix, order=1),
    "Markov of mappings": Case(
        Markov(NESTED), TEXT, lambda at: NESTED[TEXT[at - 1]][TEXT[at]] if at else 0.25, order=1
    ),
    "one curve": Case(Laplace(98, 2, 0, 255), DATA, lambda at: rounded(stats.laplace(98, 2), at)),
    "a row each": Case(Categorical(ROWS), DATA, lambda at: ROWS[at, DATA[at]], order=None),
    "a curve each": Case(
        Gaussian(MEANS, 2, 0, 255), DATA, lambda at: rounded(stats.norm(MEANS[at], 2), at), order=None
    ),
    "one logistic": Case(Logistic(98, 2, 0, 255), DATA, lambda at: rounded(stats.logistic(98, 2), at)),
    "a far curve": Case(Laplace(-90, 40, 0, 255), DATA, lambda at: rounded(stats.laplace(-90, 40), at)),
    "one mixture": Case(
        Mixture([Gaussian(97, 1, 0, 255), Logistic(99, 3, 0, 255)], [0.25, 0.75]),
        DATA,
        lambda at: 0.25 * rounded(stats.norm(97, 1), at) + 0.75 * rounded(stats.logistic(99, 3), at),
    ),
    "a mixture each": Case(
        Mixture([Laplace(MEANS, 1, 0, 255), Logistic(99, 3, 0, 255)], Categorical.from_logits(np.log(PAIRS))),
        DATA,
        lambda at: PAIRS[at] @ [rounded(stats.laplace(MEANS[at], 1), at), rounded(stats.logistic(99, 3), at)],
        order=None,
    ),
    "a function": Case(after, TEXT, lambda at: after(TEXT[:at])[TEXT[at]], order=None),
    "a function of a learner": Case(lambda _: LEARNER, DATA, counted(256, 1, 0.5), order=None),
}
each_coder = pytest.mark.parametrize("coder", ["arithmetic", "ans"])


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(scope="module")
def bits(case):
    return -np.log2([case.probability(at) for at in range(N)])


def conditional_entropy(order):
    grams, contexts = (Counter(DATA[at : at + size] for at in range(N - order)) for size in (order + 1, order))
    return sum(count * math.log2(contexts[gram[:-1]] / count) for gram, count in grams.items()) / (N - order)


def check_ledger(ledger, case, bits, size):
    assert ledger.entropy == pytest.approx(N * stats.entropy(list(Counter(DATA).values()), base=2))
    explained = bits.sum() if case.order is None else N * conditional_entropy(case.order)
    assert ledger.context == pytest.approx(explained - ledger.entropy, abs=1e-6)
    assert ledger.mismatch == pytest.approx(bits.sum() - explained, abs=1e-4)
    assert ledger.total == pytest.approx(8 * size)
    assert ledger.model == 0


def test_information_and_the_losses(case, bits):
    if not callable(case.model):
        assert case.model.information(case.symbols) == pytest.approx(bits)
    nll = sc.losses.negative_log_likelihood
    assert nll(case.symbols, case.model, base=2, reduction="none") == pytest.approx(bits)
    assert nll(case.symbols, case.model) == pytest.approx(bits.sum() * math.log(2))
    assert sc.losses.perplexity(case.symbols, case.model) == pytest.approx(2 ** bits.mean())


@each_coder
def test_messages(case, bits, coder):
    message = sc.encode(case.symbols, case.model, coder)
    assert list(sc.decode(message, case.model)) == list(case.symbols)
    assert sc.encode(iter(case.symbols), case.model, coder) == message  # so no call has changed the model
    ledger = sc.itemise(case.symbols, case.model, coder)
    check_ledger(ledger, case, bits, len(message))
    assert (ledger.symbols, ledger.message_bytes, ledger.framing) == (N, len(message), 8 * 12)
    assert ledger.ideal == pytest.approx(bits.sum())
    assert abs(ledger.rounding) < 0.01
    # The range coder's last bits must fit inside its interval. rANS pays for a state that starts far below its range.
    assert 0 <= ledger.coder < 9.01 if coder == "arithmetic" else 8 < ledger.coder < 40


@each_coder
@pytest.mark.parametrize("step", [1, 70])
def test_steps_make_the_message_of_one_call(case, coder, step):
    symbols, encoder = list(case.symbols), sc.Encoder(coder)
    step = N if getattr(case.model, "shape", ()) else step
    for at in range(0, N, step):
        encoder.encode(symbols[at] if step == 1 else symbols[at : at + step], case.model)
    assert encoder.finish() == sc.encode(case.symbols, case.model, coder)
    decoded = []
    with sc.Decoder(encoder.finish()) as decoder:
        while decoder.remaining:
            more = min(step, decoder.remaining)
            decoded += [decoder.decode(case.model)] if step == 1 else list(decoder.decode(case.model, more))
    assert decoded == symbols


def test_no_symbols(case):
    if not getattr(case.model, "shape", ()):
        assert len(sc.decode(sc.encode(case.symbols[:0], case.model), case.model)) == 0
        assert sc.itemise(case.symbols[:0], case.model).ideal == 0
        assert sc.losses.negative_log_likelihood(case.symbols[:0], case.model) == 0
        assert sc.report(b"", case.model).cross_entropy == 0


def test_threads_and_copies_share_a_model(case):
    message = sc.encode(case.symbols, case.model)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: sc.encode(case.symbols, case.model), range(6))) == {message}
    if not callable(case.model):
        for same in (copy.deepcopy(case.model), pickle.loads(pickle.dumps(case.model))):
            assert sc.encode(case.symbols, same) == message


def test_the_report_and_the_surprise_map(case, bits):
    page = page_data(DATA, case.model)
    report = page.report
    assert page.excerpt.bits == pytest.approx(bits)
    assert report.cross_entropy == pytest.approx(bits.mean())
    assert report.kl_divergence == (
        None if case.order is None else pytest.approx(bits.mean() - conditional_entropy(case.order), abs=1e-6)
    )
    assert {cost.byte: cost.bits for cost in report.costliest} == pytest.approx(
        {byte: bits[np.frombuffer(DATA, np.uint8) == byte].sum() for byte in set(DATA)}
    )
    assert {"arithmetic", "ans"} <= {coding.method for coding in report.methods}
    for coding in report.methods:
        if case.in_files:
            size = len(sc.compress(DATA, coding.method, model=case.model))
        else:
            size = len(sc.encode(case.symbols, case.model, coding.method))
        assert coding.file_bytes == size
        check_ledger(coding.ledger, case, bits, size)
    assert "Surprise, symbol by symbol" in (text := sc.report_page(DATA, case.model))
    assert re.findall(r'title="([\d.]+) bits">[a-d]<', text) == [f"{each:.1f}" for each in page.excerpt.bits]
    assert ("a message from sc.encode" in report._repr_html_()) != case.in_files
    assert '"ledger"' in to_json(report)


def test_files_take_it_or_point_to_encode(case, bits):
    if not case.in_files:
        for call in (sc.compress, sc.decompress, lambda _, model: sc.open(io.BytesIO(), "wb", model=model)):
            with pytest.raises(sc.ArgumentError, match=r"can name only .* Use sc\.encode"):
                call(sc.compress(DATA), model=case.model)
        return
    blob, held = sc.compress(DATA, model=case.model), io.BytesIO()
    assert 0 < len(blob) - bits.sum() / 8 < 30
    assert sc.decompress(blob, case.model) == DATA
    with sc.open(held, "wb", model=case.model) as file:
        file.write(DATA)
    assert sc.open(io.BytesIO(held.getvalue()), model=sc.models.load(case.model).to_bytes()).read() == DATA


@pytest.mark.parametrize("name", ["one row of logits", "trained at order 2"])
def test_a_saved_model_serves_the_command_and_messages(name, tmp_path):
    model, path = CASES[name].model, tmp_path / "q.shm"
    sc.models.load(model).save(path)
    assert sc.decompress(run("shz", "--model", path, input=DATA).stdout, model) == DATA
    assert sc.decode(sc.encode(DATA, path), str(path)) == DATA


def test_a_row_names_the_same_model_however_it_is_given():
    assert len({sc.models.load(q).identity for q in (ROW, ROW.tolist(), iter(ROW), Categorical(ROW), ROW[None])}) == 1
    assert sc.models.load(TABLE).identity == sc.models.load(Categorical(TABLE)).identity


@pytest.mark.parametrize("model", [Adaptive(3, 1), Markov(0.1 + 0.7 * np.eye(3)), TRAINED])
def test_each_object_has_its_own_past_which_a_refused_step_leaves_alone(model):
    first, second, twin = [0, 1, 2, 2] * 9, [2, 0, 0] * 9, copy.copy(model)
    encoder = sc.Encoder()
    for at in range(0, 36, 4):
        encoder.encode(first[at : at + 4], model)
        with pytest.raises(sc.ArgumentError, match="at index 20000, symbol 999 is outside"):
            encoder.encode([1] * 20_000 + [999], model)
        encoder.encode(second[at // 4 * 3 :][:3], twin)
    ideal = model.information(first).sum() + model.information(second).sum()
    assert 0 <= len(encoder.finish()) - 11 - ideal / 8 < 1.2
    with sc.Decoder(encoder.finish()) as decoder:
        steps = [(list(decoder.decode(model, 4)), list(decoder.decode(twin, 3))) for _ in range(9)]
    assert steps == [(first[:4], second[:3])] * 9


def test_a_bound_method_keeps_its_past_between_steps():
    class Predictor:
        def predict(self, so_far):
            return after(so_far)

    predictor, encoder = Predictor(), sc.Encoder()
    for letter in TEXT:
        encoder.encode(letter, predictor.predict)
    assert encoder.finish() == sc.encode(TEXT, after)


@pytest.mark.parametrize(
    "name", ["Distribution", "Categorical of a mapping", "Adaptive on letters", "Markov of mappings"]
)
def test_a_symbol_that_is_not_listed_costs_infinity_and_has_no_code(name):
    model = CASES[name].model
    assert np.isinf(model.information("abzab")).tolist() == [False, False, True, False, False]
    report = sc.report(b"abzab", model)
    assert (report.kl_divergence, report.methods, report.costliest[0].byte) == (math.inf, (), ord("z"))
    with pytest.raises(sc.ArgumentError, match="symbol 'z' probability 0"):
        sc.encode("abzab", model)


def test_a_report_takes_an_array_or_a_list_as_encode_does(case):
    symbols, expected = np.array(list(DATA)), sc.report(DATA, case.model)
    assert sc.report(symbols.tolist(), case.model) == expected
    if isinstance(case.model, sc.models.ByteModel):  # it may have been trained on such arrays' bytes
        assert sc.report(symbols, case.model).symbols == symbols.nbytes
    else:
        assert sc.report(symbols, case.model) == expected
        assert sc.report_page(symbols, case.model) == sc.report_page(DATA, case.model)


def test_a_report_on_other_numbers_is_of_their_bytes_where_a_file_can_hold_them():
    symbols = np.array(list(DATA)) + 999
    assert sc.report(symbols, Categorical(ROW)) == sc.report(symbols.tobytes(), Categorical(ROW))
    with pytest.raises(sc.ArgumentError, match=r"Use sc\.itemise"):
        sc.report(symbols, Adaptive(2000))


@pytest.mark.parametrize("make", [sc.Distribution.from_samples, Adaptive])
@pytest.mark.parametrize(
    "values",
    [
        pd.Series([1.5, None, None, 1.5]),
        np.array([1.5, np.nan, np.nan, 1.5], np.float32),
        [1.5, float("nan"), float("nan"), 1.5],
        pd.Series(["a", None, np.nan, "a"]),
        pd.Series([1, None, None, 1], dtype="Int64"),
    ],
)
def test_missing_values_are_the_one_symbol_that_a_model_lists(make, values):
    model = make(values)
    expected = [1, 1, 1, 1] if make is not Adaptive else [1, 2, 1, math.log2(8 / 3)]
    assert model.information(values) == pytest.approx(expected)
    assert pd.isna(sc.decode(sc.encode(values, model), model)).tolist() == [False, True, True, False]
    assert make([1.5, "a", 1]).information(values)[1] == math.inf


@pytest.mark.parametrize("make", [sc.Distribution.from_samples, Adaptive])
@pytest.mark.parametrize(("symbols", "listed"), [(DATA, TEXT), (TEXT, DATA)])
def test_bytes_are_not_measured_under_letters_nor_letters_under_bytes(make, symbols, listed):
    with pytest.raises(sc.ArgumentError, match="the model's kind"):
        sc.losses.negative_log_likelihood(symbols, make(set(listed)))


@pytest.mark.parametrize("symbols", [DATA, TEXT])
def test_a_step_of_bytes_or_text_is_several_symbols_unless_the_model_has_words(symbols):
    model, encoder = Adaptive(set(symbols)), sc.Encoder()
    encoder.encode(symbols, model)
    assert encoder.finish() == sc.encode(symbols, model)
    with pytest.raises(sc.ArgumentError, match="probability 0") as refusal:
        encoder.encode(symbols, Adaptive([*symbols, symbols[:2]]))
    assert len(str(refusal.value)) < 200
