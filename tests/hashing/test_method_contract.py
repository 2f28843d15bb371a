"""What must hold for every method."""

import numpy as np
import pytest
from helpers import AT_DEFAULTS, BUILT_IN, clusters, dataset, scored, separated, slow, tagged, task, trial
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from hashbench.baselines import AMSH, CICH, CMFH, CMSSH, CVH, DLFH, EGICH, FSH, GCIMH, GSPH, JIMFH, SCM
from hashbench.core.errors import InputError
from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.experiment.config.schema import Config
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.protocol.tuning import default_point, points
from hashbench.hashing import KPM2H, PM2H, SM2H, Preprocessing
from hashbench.hashing.method import OneAtATime, uses_labels

VARIANTS = [
    PM2H(solver="lbfgs"),
    CMFH(fill="zeros"),
    CMFH(fill="drop"),
    CVH(affinity="neighbours"),
    SM2H(pairs="labels"),
    SM2H(codes="separate"),
    CMSSH(pairs="labels"),
]
defaults = pytest.mark.parametrize("method", BUILT_IN)
every_method = pytest.mark.parametrize(
    "method", BUILT_IN + VARIANTS, ids=lambda method: type(method).__name__
)


def learned(split, method, bits=16):
    """The training codes, and the hash functions' values on fixed items."""
    hasher = split.fit(method, bits, 0)
    return [np.asarray(codes) for codes in (hasher.codes, *map(hasher.encode, clusters(seed=5)[0], (0, 1)))]


def same(first, second):
    return all(map(np.array_equal, first, second))


@every_method
def test_retrieves_above_chance_under_each_convention(method):
    split = trial()
    for value, chance in scored(split, split.fit(method, 16, 0), "unified", "cross", "heldout").values():
        assert value > chance + 0.05


@every_method
def test_hidden_views_queries_and_labels_change_nothing(method):
    clean = trial()
    views, classes = clusters()
    rng = np.random.default_rng(1)
    for t, view in enumerate(views):
        unseen = [*clean.split.queries, *clean.split.train[~clean.split.observed[:, t]]]
        # Copies of visible rows would be everybody's nearest neighbours, if they could be seen.
        view[unseen] = view[rng.choice(clean.split.train, len(unseen))] * rng.choice(
            [1, 1e4], (len(unseen), 1)
        )
    # A supervised method may see the training labels, and still none of the queries'.
    unseen = clean.split.queries if uses_labels(method) else np.arange(len(classes))
    classes[unseen] = rng.permutation(classes[unseen])
    spoiled = trial(data=dataset(views, classes))
    assert same(learned(clean, method), learned(spoiled, method))


@pytest.mark.parametrize("method", [SM2H(pairs="labels"), CMSSH(pairs="labels")])
def test_supervised_forms_use_labels_and_leave_none_behind(method):
    split = trial()
    plain = type(method)()
    assert not same(learned(split, method), learned(trial(), plain))
    assert same(learned(split, plain), learned(trial(), plain))
    with pytest.raises(InputError, match="supervised"):
        fit(method, clusters()[0], 16)


@defaults
def test_shared_work_changes_no_result(method):
    used = trial()
    every_point = points(method.grid)
    for values in every_point[:: (len(every_point) - 1) // 3]:
        other = method.model_validate(method.model_dump() | values)
        assert same(learned(used, other), learned(trial(), other))
        assert same(learned(used, other, 8), learned(trial(), other, 8))


@pytest.mark.parametrize(
    "method", [PM2H(), PM2H(solver="lbfgs"), SM2H(rounds=30, tolerance=0), CMFH(), CMSSH(), KPM2H()]
)
@pytest.mark.parametrize("pdr", [0, 0.6])
def test_the_objective_never_rises(method, pdr):
    objective = np.array(trial(pdr).fit(method, 16, 0).objective)
    assert len(objective) > 2 and objective[-1] < objective[0]
    assert (np.diff(objective) <= 1e-5 * objective[1:]).all()


AWKWARD = {
    "a constant column": lambda X: np.hstack([X, np.full((len(X), 1), 7)]),
    "rows that sum to 1": lambda X: abs(X) / abs(X).sum(axis=1, keepdims=True),
    "more columns than rows": lambda X: X @ np.random.default_rng(0).normal(size=(X.shape[1], 300)),
    "repeated rows": lambda X: np.tile(X[:4], (len(X) // 4, 1)),
    "huge values": lambda X: X * 1e10,
    "tiny values": lambda X: X * 1e-10,
    "sparse with empty rows": lambda X: csr_array(np.pad(X * (abs(X) > 5), ((0, 0), (0, 100)))),
}


@defaults
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_features_give_useful_codes_of_the_asked_length(method, kind):
    views, classes = clusters(size=120)
    views = [AWKWARD[kind](view) for view in views]
    observed = np.arange(120)[:, None] % 7 != [0, 1]
    hasher = fit(method, views, 32, observed=observed, labels=classes, zero_is_missing=False)
    assert hasher.codes.bits <= 32 if isinstance(method, SM2H) else hasher.codes.bits == 32
    assert evaluate(hasher.encode(views[1], 1), hasher.codes_for(1), classes, classes, "map")["map"] > 0.3


@defaults
def test_a_view_with_no_information_is_no_crash(method):
    views, classes = clusters()
    assert len(fit(method, [views[0], np.ones((200, 3))], 16, labels=classes).encode(np.ones((2, 3)), 1)) == 2


@defaults
def test_sparse_storage_gives_the_codes_of_dense_storage(method, monkeypatch):
    views = [np.maximum(view, 0) for view in clusters()[0]]
    observed = np.arange(200)[:, None] % 7 != [0, 1]
    dense = np.asarray(fit(method, views, 8, observed=observed, labels=clusters()[1]).codes)
    monkeypatch.setattr("hashbench.data.features._SPARSE_BELOW", 2)
    sparse = np.asarray(fit(method, views, 8, observed=observed, labels=clusters()[1]).codes)
    # An eigenvector's sign is arbitrary, so compare the distances between codes.
    products = [(2.0 * codes - 1) @ (2.0 * codes - 1).T for codes in (dense, sparse)]
    assert np.corrcoef(*map(np.ravel, products))[0, 1] > 0.9


def test_fit_takes_nan_rows_as_a_mask_and_leaves_its_input_alone():
    views, _ = clusters()
    observed = np.arange(200)[:, None] % 5 != [0, 1]
    masked = fit(PM2H(), views, 8, observed=observed)
    assert same(views, clusters()[0])
    holed = [np.where(observed[:, [t]], view, np.nan) for t, view in enumerate(views)]
    assert np.array_equal(masked.codes, fit(PM2H(), holed, 8).codes)


@defaults
def test_default_grids_are_of_one_size_and_each_parameter_is_explained(method):
    if isinstance(method.grid, OneAtATime):
        defaults = default_point(type(method), method.grid)
        assert all(defaults[name] in values for name, values in method.grid.items())
        assert 1 + sum(len(values) - 1 for values in method.grid.values()) <= 16 < len(points(method.grid))
    else:
        assert len(points(method.grid)) == 16
    assert all(field.description for field in type(method).model_fields.values())


def unified_scores(method, views, classes):
    split = trial(data=dataset(views, classes))
    return np.array(list(scored(split, split.fit(method, 8, 0), "unified").values()))


@defaults
@pytest.mark.parametrize("density", [0.05, 0.5])
@settings(max_examples=3)
@given(constant=st.sampled_from([0, 7, 1.7e9]), column=st.integers(0, 12))
def test_a_constant_column_moves_no_score(method, density, constant, column):
    views, classes = tagged(density, 200)
    changed = [np.insert(view, column, constant, axis=1) for view in views]
    expected = unified_scores(method, views, classes)
    assert unified_scores(method, changed, classes) == pytest.approx(expected, abs=0.01)


@defaults
@pytest.mark.parametrize("density", [0.05, 0.5])
def test_an_offset_moves_no_score(method, density):
    if method.adapt_preprocessing(Preprocessing()).normalize != "none":
        pytest.skip(f"{method.title} rescales rows before it centres them, so an offset changes its input")
    (images, tags), classes = tagged(density, 200)
    expected = unified_scores(method, [images, tags], classes)
    changes = [unified_scores(method, [images + offset, tags], classes) - expected for offset in (-3, 50)]
    largest = np.abs(changes).max()
    if largest > 0.01 and isinstance(method, KPM2H | GCIMH | CICH):
        pytest.xfail(f"round-off leads {method.title} to another optimum, and a score moves by {largest:.3f}")
    assert largest <= 0.01


def default_scores(method, views, classes, bits=32, seeds=(0,)):
    """mAP and its chance level, under the database that a config gets if it names none."""
    (database,) = Config(datasets={}, methods={}).database
    splits = {seed: Setting(0.2, seed, 0).trial(dataset(views, classes)) for seed in seeds}
    found = [
        scored(split, split.fit(method, bits, seed), database).values() for seed, split in splits.items()
    ]
    return np.mean([list(cells) for cells in found], axis=0).T


@defaults
def test_with_one_view_of_noise_the_default_score_is_chance(method):
    (images, _), classes = separated(1500, 4, (12, 10), 2)
    noise = np.random.default_rng(1).normal(size=(1500, 30))
    (database,) = Config(datasets={}, methods={}).database
    split = Setting(0.8, 0, 0).trial(dataset([images, noise], classes))
    found = score_hasher(
        split, split.fit(method, 16, 0), [task(1, database), task(2, database)], ["map", "precision@200"]
    )
    from_images, from_noise = found.values()
    assert from_images.values == pytest.approx(from_images.chance, abs=0.04)
    # Even a random query ranks the images class by class, which mAP rewards. Precision does not.
    assert from_noise.values["precision@200"] == pytest.approx(from_noise.chance["precision@200"], abs=0.1)


EASY = {
    "small": (100, 4, (14, 10), 2),
    "square": (400, 4, (320, 320), 1),
    "wide": (150, 4, (600, 400), 1),
    "many classes": (1200, 100, (40, 40), 2),
}


def easy_cases():
    """Pair every method with every kind of easy data. Two networks are slow on the larger kinds."""
    cases = []
    for case in AT_DEFAULTS:
        (method,) = case.values
        for kind in EASY:
            marks = list(case.marks)
            if isinstance(method, CICH | EGICH) and kind in ("square", "many classes"):
                marks.append(slow)
            cases.append(pytest.param(method, kind, id=f"{kind}-{case.id}", marks=marks))
    return cases


@pytest.mark.parametrize(("method", "kind"), easy_cases())
def test_on_easy_data_the_defaults_are_far_above_chance(method, kind):
    values, chance = default_scores(method, *separated(*EASY[kind]))
    if kind == "many classes":
        floor = 3 * chance
        high_floor = 0.2
    else:
        floor = chance + 0.15
        high_floor = 0.75
    if isinstance(method, CVH) and kind != "many classes" and not (values > floor).all():
        assert (values > chance + 0.05).all()  # Anything less is a fault, and not the known shortfall.
        pytest.xfail("four classes fill three of CVH's uncorrelated bits, and the other 29 can only be noise")
    assert (values > floor).all()
    if isinstance(method, CMFH | FSH | DLFH | AMSH | SCM):  # These methods' defaults follow the data's shape.
        assert (values > high_floor).all()


@pytest.mark.parametrize("kind", [AMSH, SM2H])
def test_short_codes_work_on_a_few_hundred_rows(kind):
    values, chance = default_scores(kind(), *separated(260, 4, (14, 10), 1), bits=8, seeds=range(3))
    assert (values > chance + 0.1).all()


@pytest.mark.parametrize(
    ("ours", "authors"),
    [
        *((kind(), kind(ridge=0)) for kind in (CMFH, FSH, JIMFH, SCM)),
        (DLFH(), DLFH(ridge=0, similar_weight=1)),
        (GSPH(), GSPH(anchors=50)),
        (AMSH(anchors=50), AMSH(anchors=50, class_size=0)),
    ],
)
def test_on_data_like_the_authors_the_defaults_are_theirs(ours, authors):
    assert same(learned(trial(size=1200), ours), learned(trial(size=1200), authors))
