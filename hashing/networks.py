"""A user's own PyTorch network as a hash function that can be saved.

Only its weights are saved, as arrays. The network is built again by the user's own class, which the user has
to name. A few made-up items are saved with the outputs that they had, and show whether the network that was
built again is the same function.
"""

from __future__ import annotations

import inspect
import json
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.anonymous import anonymous
from hashbench.core.errors import InputError
from hashbench.core.saveable import NOT_SAVED, saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.fusion import fused_model
from hashbench.hashing.method import Fused, Method, Model, Unsaveable

Outputs = Callable[[Sequence[np.ndarray], np.ndarray], np.ndarray]
"""A network's outputs, given an array for each view and the booleans that say which views each item has."""

_TRIAL_ITEMS = 4
_MAX_RELATIVE_DIFFERENCE = 1e-2
"""Another device or version of PyTorch moves the outputs by less than this share of their length."""
_MAX_CHANGE_BY_OTHER_ITEMS = 1e-4


class TorchMethod(Method):
    """The base class of a method whose hash function is a PyTorch network.

    Make the network in `build_network`, train it in `fit`, and end `fit` with
    `return self.model_of(network, train)`. The network can then be saved, whatever its layers are. Everything
    that a `Method` may declare applies here too.

    The network is called as `network(views, observed)`, and returns `bits` values for each item. If your
    network is called in another way, override `outputs`.

    A saved model holds the network's weights as arrays, and nothing is pickled. To use the model, your class
    has to build the network again, so name the class with `code` in `load`, or with `--code` in a command.
    The model is refused if the class has changed so that the network gives other outputs.
    """

    @abstractmethod
    def build_network(self, widths: list[int], classes: int, bits: int) -> Any:
        """Return an untrained `torch.nn.Module`. If you have several networks, return them in a `ModuleDict`.

        - `widths` holds each view's number of features.
        - `classes` is the number of labels. It is 0 unless the method is supervised.
        - `bits` is the length of the codes.
        """

    def outputs(self, network: Any, views: list[Any], observed: Any) -> Any:
        """Call the network, and return a tensor with `bits` values for each item. A value above 0 is a set
        bit.

        - `network` is the trained network, in evaluation mode.
        - `views` holds a tensor for each view, with a row for each item. A missing view has a row of zeros.
        - `observed` is a tensor of booleans, with a row for each item and a column for each view. It says
          which views each item has.
        """
        return network(views, observed)

    def model_of(
        self, network: Any, train: TrainingSet, codes: Any = None, objective: Sequence[float] = ()
    ) -> Model:
        """Return the `Model` of a trained network, for `fit` to return.

        If your method learns the training examples' codes itself, pass them as `codes`. Otherwise the network
        hashes the training examples. `objective` is as for `Model`.

        The run fails if the network's outputs for one item depend on the other items in its batch. The model
        can be saved only if everything that the outputs depend on is in the network's `state_dict`. If the
        network uses a tensor that is not a parameter, such as a stored mean, add that tensor with
        `register_buffer`.
        """
        widths = [X.shape[1] for X in train.views]
        outputs = partial(_run, self, network.eval())
        _check_items_are_hashed_alone(outputs, *_trial_items(train))
        function: Callable[[dict[int, View]], np.ndarray]
        try:
            function = _stored(self, network, train, outputs).built_by(self)
        except InputError as error:
            function = Unsaveable(partial(_hash, outputs, widths), reason=str(error))
        if codes is None:
            return fused_model(train, function, objective)
        return Model(codes, Fused(function), objective)


@saveable("torch network")
@dataclass(frozen=True)
class StoredNetwork:
    """The data of a trained network. It can hash once `built_by` has been given the user's method."""

    source: str
    """The file's name and the class, as in mine.py:Mine. It is only shown, and never run."""
    parameters: str
    """The method's parameters, as JSON."""
    widths: Sequence[int]
    classes: int
    bits: int
    names: Sequence[str]
    weights: Sequence[np.ndarray]
    """The entry of the network's `state_dict` for each of the `names`."""
    trial_views: Sequence[np.ndarray]
    trial_observed: np.ndarray
    trial_outputs: np.ndarray
    outputs: Outputs | None = field(default=None, metadata=NOT_SAVED)

    def __call__(self, views: dict[int, View]) -> np.ndarray:
        assert self.outputs, "The network has not been built."
        return _hash(self.outputs, self.widths, views)

    def built_by(self, method: TorchMethod) -> StoredNetwork:
        """Return the function that can hash. A network that does not give the stored outputs is refused."""
        try:
            outputs = partial(_run, method, self._network_of(method))
            found = outputs(self.trial_views, self.trial_observed)
        except Exception as error:  # The user's code, or PyTorch, can fail in any way.
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            raise InputError(
                f"the trained weights do not work in the network that `build_network` returns ({cause})"
            ) from None
        expected = self.trial_outputs
        tolerance = _MAX_RELATIVE_DIFFERENCE * np.linalg.norm(expected)
        if found.shape != expected.shape or not np.linalg.norm(found - expected) <= tolerance:
            raise InputError(
                "the network gives other outputs once it is built again and given its trained weights. "
                "Every value that the network learns or draws at random must be a parameter or a buffer, and "
                "nothing may be random after `eval()`"
            )
        return replace(self, outputs=outputs)

    def _network_of(self, method: TorchMethod) -> Any:
        import torch

        with torch.random.fork_rng(devices=[]):
            network = method.build_network(list(self.widths), self.classes, self.bits)
        state = {
            name: torch.from_numpy(np.array(array))
            for name, array in zip(self.names, self.weights, strict=True)
        }
        for name, buffer in network.named_buffers():
            if name in state and not torch.nn.parameter.is_lazy(buffer) and buffer.shape != state[name].shape:
                buffer.resize_(state[name].shape)  # A buffer such as a memory bank has the size of the data.
        network.load_state_dict(state)
        return network.eval()


def _trial_items(train: TrainingSet) -> tuple[list[np.ndarray], np.ndarray]:
    """Make up items that have the views that the training examples had, and features of about their size."""
    patterns = np.array([train.observed[group.rows.start] for group in train.groups])
    observed = np.repeat(patterns, _TRIAL_ITEMS, axis=0)
    rng = stream(0, "trial items")
    views = []
    for t, X in enumerate(train.views):
        spread = np.sqrt(X.squared_norms.mean() / X.shape[1])
        views.append(
            (spread * rng.normal(size=(len(observed), X.shape[1])) * observed[:, [t]]).astype(np.float32)
        )
    return views, observed


def _check_items_are_hashed_alone(outputs: Outputs, views: list[np.ndarray], observed: np.ndarray) -> None:
    """Refuse a network that lets the items of a batch see each other. Queries would then help each other."""
    first = outputs(views, observed)
    if not np.array_equal(first, outputs(views, observed)):
        return  # The outputs of a random network show nothing.
    factors = np.where(np.arange(len(observed)) % 2, -3, 1).astype(np.float32)
    with_other_neighbours = outputs([X * factors[:, None] for X in views], observed)
    difference = np.linalg.norm(with_other_neighbours[::2] - first[::2])
    if difference > _MAX_CHANGE_BY_OTHER_ITEMS * np.linalg.norm(first[::2]):
        raise InputError(
            "the network's outputs for one item depend on the other items in the batch, so the queries "
            "would be hashed with each other's help. Look for attention across the first axis, a mean over "
            "the batch, or batch normalisation with no running statistics."
        )


def _stored(method: TorchMethod, network: Any, train: TrainingSet, outputs: Outputs) -> StoredNetwork:
    views, observed = _trial_items(train)
    trial_outputs = outputs(views, observed)
    file = file_of(type(method))
    state = network.state_dict()
    return StoredNetwork(
        source=f"{file.name}:{type(method).__name__}" if file else type(method).__name__,
        parameters=json.dumps(anonymous(method.model_dump(mode="json"), [file.parent] if file else [])),
        widths=[X.shape[1] for X in train.views],
        classes=0 if train.labels is None else train.labels.shape[1],
        bits=trial_outputs.shape[-1],
        names=list(state),
        weights=[_as_array(name, value) for name, value in state.items()],
        trial_views=views,
        trial_observed=observed,
        trial_outputs=trial_outputs,
    )


def file_of(kind: type) -> Path | None:
    with suppress(TypeError, OSError):  # A class that was typed at a prompt has no file.
        return Path(inspect.getfile(kind)).absolute()
    return None


def _as_array(name: str, value: Any) -> np.ndarray:
    import torch

    try:
        tensor = value.detach().cpu().to_dense()
        # NumPy has no bfloat16, and single precision holds all its values.
        if tensor.dtype == torch.bfloat16:
            tensor = tensor.float()
        return np.array(tensor.numpy())
    except (AttributeError, TypeError, RuntimeError, ValueError):
        raise InputError(
            f"the entry {name} of the network's `state_dict` is not a plain tensor, and hashbench saves only "
            "arrays"
        ) from None


def _hash(outputs: Outputs, widths: Sequence[int], views: dict[int, View]) -> np.ndarray:
    """Return the outputs for items that all have these views."""
    size = len(next(iter(views.values())))
    arrays = [
        np.asarray(views[t]) if t in views else np.zeros((size, width)) for t, width in enumerate(widths)
    ]
    observed = np.tile([t in views for t in range(len(widths))], (size, 1))
    return outputs(arrays, observed)


def _run(method: TorchMethod, network: Any, views: Sequence[np.ndarray], observed: np.ndarray) -> np.ndarray:
    import torch

    weights = [tensor for tensor in (*network.parameters(), *network.buffers()) if tensor.is_floating_point()]
    like = weights[0] if weights else torch.zeros(0)
    tensors = [torch.tensor(X, dtype=like.dtype, device=like.device) for X in views]
    with torch.no_grad():
        values = method.outputs(network, tensors, torch.tensor(observed, device=like.device))
    if not torch.is_tensor(values):
        raise TypeError(f"the network gave a {type(values).__name__}. Define `outputs` to return one tensor.")
    return np.asarray(values.float().cpu().numpy())


def network_in(model: Model) -> StoredNetwork | None:
    """Return a model's hash function, if that is a user's own network."""
    function = model.encode.encode if isinstance(model.encode, Fused) else None
    return function if isinstance(function, StoredNetwork) else None


def with_network_built(model: Model, method: Method) -> Model:
    """Return a model from a file, with any network of the user's own built again by `method`."""
    stored = network_in(model)
    if stored is None:
        return model
    if not isinstance(method, TorchMethod):
        raise InputError(
            f"{method.title} does not derive from TorchMethod, so it cannot build the model's network"
        )
    return replace(model, encode=Fused(stored.built_by(method)))
