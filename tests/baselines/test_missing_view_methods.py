"""UAPMH, NCH, GCIMH, CICH and EGICH: their cheaper forms against plain ones, and their authors' scores."""

import numpy as np
import pytest
from helpers import BUILT_IN, cli, clusters, config, in_ci, means, needs_torch, real, scored, slow, trial
from plain_forms import label_network_loss, stretched_copies
from reference.scores import wiki_scores

from hashbench.baselines import CICH, GCIMH, UAPMH
from hashbench.baselines.neural import cich, gcimh, modules
from hashbench.data.view import View
from hashbench.experiment import fit
from hashbench.hashing.functions import apply_steps
from hashbench.hashing.numerics.supervision import default_label_weight

RNG = np.random.default_rng(0)


def random(*shape):
    import torch

    return torch.from_numpy(RNG.standard_normal(shape, np.float32))


@pytest.mark.parametrize("method", [one for one in BUILT_IN if not one.values[0].needs_pairs])
def test_a_method_that_needs_no_pairs_learns_with_none(method):
    split = trial(1)
    assert all(
        value > chance + 0.1 for value, chance in scored(split, split.fit(method, 16, 0), "heldout").values()
    )


def test_uapmhs_latent_rows_minimise_its_objective():
    hasher = fit(UAPMH(theta=0.1), clusters()[0], 8)
    model = hasher.model.encode.encode
    B = np.sign(RNG.normal(size=(5, 8)))
    K = {t: RNG.random((5, U.shape[1])) for t, U in enumerate(model.U)}
    weights = np.sqrt([*model.mu, model.theta])
    A, T = (
        np.hstack([w * M for w, M in zip(weights, Ms, strict=True)])
        for Ms in ([*model.U, model.W], [*K.values(), B])
    )
    assert model.latent(K, B) == pytest.approx(np.linalg.lstsq(A.T, T.T, rcond=None)[0].T, abs=1e-6)


@needs_torch
def test_saved_steps_give_what_the_layers_do():
    network = modules.chain(modules.layer(5, 7, "norm", "relu"), modules.layer(7, 3, "norm", "tanh"))
    for _ in range(3):
        network(3 * random(20, 5) + 1)
    X = random(9, 5)
    expected = network.eval()(2 * X).detach().numpy()
    assert apply_steps(modules.as_steps(network, 2), X.numpy()) == pytest.approx(expected, abs=1e-5)


@needs_torch
def test_gcimhs_label_network_has_the_gradient_of_the_one_over_all_rows():
    Y = (random(60, 4) > 0.5).float()
    network = gcimh.LabelNetwork(Y, 12, 8)
    gradients = []
    assert len(network.distinct) < 17
    for loss in network.loss(network.codes()), label_network_loss(network.layers, Y):
        network.layers.zero_grad()
        loss.backward()
        gradients.append(np.concatenate([weights.grad.ravel() for weights in network.layers.parameters()]))
    assert gradients[0] == pytest.approx(gradients[1], abs=1e-4) and np.abs(gradients[0]).max() > 0.01


@needs_torch
def test_gcimhs_graph_on_paper():
    import torch

    Y = torch.tensor([[1.0, 0], [1, 0], [1, 0], [0, 1]])
    P = GCIMH().graph(Y, torch.tensor([True, True, False, True]))
    expected = [[0.4, 0.48, 0.12, 0], [0.48, 0.4, 0.12, 0], [0.49, 0.49, 0.02, 0], [0, 0, 0, 1]]
    assert P.numpy() == pytest.approx(np.array(expected), abs=1e-4)


@needs_torch
def test_gcimhs_saved_form_equals_its_network_on_the_joined_views():
    train = trial().training_set().with_labels(np.ones((160, 1), bool))
    data = gcimh.Joined(train, 10, "cpu")
    network = modules.layer(21, 4, "tanh")
    z, _ = data.joined(np.arange(160))
    assert (float(z[:, 12:].min()), float(z[:, 12:].max())) == pytest.approx((0, 1), abs=1e-5)
    found = gcimh.fused_model(train, data.by_views(modules.as_steps(network))).codes
    assert found == pytest.approx(network(z * z.new_tensor(data.emphasis)).detach().numpy(), abs=1e-4)


@needs_torch
def test_cichs_pair_term_has_the_gradient_of_its_formula():
    A = random(30, 8)
    S = (random(30, 5) > 0).float()
    h = random(5, 8).requires_grad_()
    cich.pair(A, h, S, 0.5).backward()
    ours = h.grad
    h.grad = None
    T = A @ h.T / 2
    ((1 + T.exp()).log() - S * T).square().sum().backward()
    assert ours.numpy() == pytest.approx(h.grad.numpy(), rel=1e-3, abs=1e-4)


def test_cichs_smoothed_copies_sum_as_the_stretched_ones_do():
    X = RNG.standard_normal((6, 107), np.float32)
    gains = np.float32([1, -2, 3, 0.5, -1])
    short = cich.WithSmoothedCopies(gains)(View(X))
    long = stretched_copies(X, gains)
    block_of = np.concatenate(
        [np.arange(107), *(np.arange(107) * (107 // size) // 107 for size in cich._BLOCKS)]
    )
    starts = np.r_[0, np.flatnonzero(np.diff(block_of)) + 1]
    assert short == pytest.approx(np.add.reduceat(long, starts, axis=1), abs=1e-4)


@needs_torch
@pytest.mark.parametrize("is_text", [False, True])
def test_cichs_saved_form_equals_its_network_without_noise(is_text):
    network = cich._Network(CICH(width=9, features=6), 33, 4, is_text)
    X = 100 * random(7, 33)
    expected = network.hashed(network.distribution(2 * X)[0].relu()).detach().numpy()
    assert apply_steps(network.steps(2), View(X.numpy())) == pytest.approx(expected, abs=1e-6)


@needs_torch
@pytest.mark.parametrize(("labels_each", "weight"), [(1, 3.7), (2, 1.85), (5, 1)])
def test_nchs_labels_weigh_more_where_examples_have_few(labels_each, weight):
    train = trial().training_set()
    labels = np.tile(np.eye(3, dtype=bool)[np.arange(train.size) % 3], labels_each)
    assert default_label_weight(train.with_labels(labels)) == pytest.approx(weight)


@needs_torch
def test_a_fit_leaves_the_callers_random_numbers_alone():
    import torch

    before = torch.get_rng_state()
    trial().fit(GCIMH(width=8, epochs=5, label_steps=1), 8, 0)
    assert torch.equal(before, torch.get_rng_state())


@slow
@in_ci
def test_uapmh_agrees_with_its_authors_code_on_wiki(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    cli("run", "wiki", "--out", "o", "--set", "methods=uapmh", "--set", "bits=32", "--set", "seeds=3")
    for database, theirs in wiki_scores("UAPMH", 32).items():
        assert (means("o", method="UAPMH", database=database, metric="map") > np.array(theirs) - 0.02).all()


@needs_torch
@slow
@pytest.mark.parametrize(
    ("name", "width", "theirs"),
    [
        ("NCH", 512, {0.5: [0.835, 0.849, 0.730], 0.9: [0.812, 0.813, 0.709]}),
        ("GCIMH", 512, {0.5: [0.891, 0.886, 0.757], 0.9: [0.864, 0.871, 0.725]}),
        ("CICH", 256, {0.5: [0.815, 0.882, 0.724, 0.733], 0.9: [0.761, 0.871, 0.718, 0.740]}),
        ("EGICH", 1024, {0.5: [0.804, 0.856, 0.741, 0.752], 0.9: [0.733, 0.800, 0.710, 0.731]}),
    ],
)
def test_scores_reach_those_of_the_authors_code(name, width, theirs):
    path = str(real("small/mirflickr_deep.npz"))
    data = {
        "loader": "file",
        "path": path,
        "views": ["image", "tags"],
        "labels": "labels",
        "queries": {"last": 400},
    }
    tasks = (
        {"database": "cross", "database_pdr": [0, "same"]}
        if "ICH" in name
        else {"query": [1, 2, "1+2"], "database": "1+2"}
    )
    config(
        datasets=data,
        methods={"method": name, "width": width},
        bits=32,
        seeds=2,
        pdr=[0.5, 0.9],
        metrics="map",
        **tasks,
    )
    cli("run", "c.yaml", "--out", "o")
    for pdr, scores in theirs.items():
        assert (means("o", method=name, pdr=pdr) > np.array(scores) - 0.02).all()
