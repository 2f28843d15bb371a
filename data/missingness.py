"""Simulating partial data, by hiding some views of some examples.

The same simulator serves the training rows, the queries and the database.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.groups import in_first_groups, random_turns
from hashbench.data.modalities import Modalities


@dataclass(frozen=True, order=True)
class Losses:
    """Which modalities the partial examples lose.

    `shares` pairs each set of modalities with the share of the partial examples that lose that set. If
    `shares` is empty, every possible loss is equally likely.
    """

    shares: tuple[tuple[Modalities, float], ...] = ()

    @classmethod
    def named(cls, given: object, names: Sequence[str]) -> "Losses":
        """Parse a config's value, such as `even`, `T` or `{I: 0.3, T: 0.7}`. `names` are the modalities."""
        if str(given).lower() == "even":
            return cls()
        stated = given if isinstance(given, dict) else {given: 1}
        shares = {Modalities.named(key, names): share for key, share in stated.items()}
        if len(shares) < len(stated):
            raise InputError("one modality has two shares. Give each modality only one share.")
        if any(type(share) not in (int, float) or not 0 <= share <= 1 for share in shares.values()):
            raise InputError("each share must be a number from 0 to 1, as in {1: 0.3, 2: 0.7}. Correct it.")
        if abs(sum(shares.values()) - 1) > 0.011:  # Three times 0.33 is meant to be 1.
            raise InputError(
                f"the shares sum to {sum(shares.values()):g}, but must sum to 1. Among the examples that "
                "lose a modality, each share says how many lose the named one. To set how many examples "
                "lose a modality at all, use `pdr`."
            )
        if any(len(lost.views) == len(names) for lost in shares):
            raise InputError("an example cannot lose every modality. Name fewer modalities.")
        nonzero_shares = [(lost, float(share)) for lost, share in shares.items() if share]
        return cls(tuple(sorted(nonzero_shares)))

    def spelled(self, names: Sequence[str] = ()) -> str:
        """Return the losses as text, such as `even`, `T` or `I=0.3;T=0.7`."""
        if not self.shares:
            return "even"
        if len(self.shares) == 1:
            lost, _ = self.shares[0]
            return lost.spelled(names)
        return ";".join(f"{lost.spelled(names)}={share:.9g}" for lost, share in self.shares)


EVEN = Losses()
_EACH_OF_TWO = (Modalities((0,)), 0.5), (Modalities((1,)), 0.5)


@dataclass(frozen=True, order=True)
class Missingness:
    """A share of the complete examples become partial, and lose what `losses` says."""

    share: float = 0
    losses: Losses = EVEN

    @classmethod
    def of(cls, share: float, losses: Losses) -> "Missingness":
        """Build a `Missingness`. With a share of 0 the losses are dropped, so all such values are equal."""
        return cls(float(share), losses) if share else cls()

    def among(self, views: tuple[int, ...]) -> "Missingness":
        """Return the same missingness for items that have only these views, renumbered from 0.

        A loss is left out if it would take none of these views, or all of them.
        """
        shares = []
        for modalities, share in self.losses.shares:
            lost = tuple(views.index(t) for t in modalities.views if t in views)
            if 0 < len(lost) < len(views):
                shares.append((Modalities(lost), share))
        can_lose_a_view = bool(shares) if self.losses.shares else len(views) > 1
        if not can_lose_a_view:
            return Missingness()
        return Missingness.of(self.share, Losses(tuple(shares)))

    def hide(
        self, observed: np.ndarray, seed: int, whose: str = "", groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a copy of `observed` (booleans, examples x views) in which the hidden views are false.

        `whose` names the set of rows, such as the queries. Each name has its own random draw.

        All rows of one of the `groups` lose the same views, so that no hidden view is visible in a copy.
        Groups become partial in a random order that does not depend on the share. So a group that loses a
        view at a low share loses the same view at every higher share.
        """
        complete = np.flatnonzero(observed.all(axis=1))
        if not (self.share and len(complete)):
            return observed.copy()
        if groups is None:
            groups = np.arange(len(observed))
        turns = random_turns(groups[complete], stream(seed, "missing views" + whose))
        loses = in_first_groups(turns, round(self.share * len(complete)))
        kept_by_turn = self._kept_views(turns.max() + 1, observed.shape[1], seed, whose)

        kept_by_group = np.ones((groups.max() + 1, observed.shape[1]), bool)
        kept_by_group[groups[complete[loses]]] = kept_by_turn[turns[loses]]
        return np.asarray(observed & kept_by_group[groups])

    def _kept_views(self, count: int, views: int, seed: int, whose: str) -> np.ndarray:
        """Return booleans, `count` x `views`. Row i marks the views that the i-th partial group keeps."""
        if self.losses.shares or views == 2:
            lost, shares = zip(*(self.losses.shares or _EACH_OF_TWO), strict=True)
            kept = np.array([~np.isin(np.arange(views), modalities.views) for modalities in lost])
            return kept[_interleaved(np.array(shares), count)]
        # Each group keeps a random subset of the views that is neither empty nor whole. The binary digits of
        # a random number give the subset.
        subsets = stream(seed, "kept views" + whose).integers(1, 2**views - 1, count)
        return ((subsets[:, None] >> np.arange(views)) & 1).astype(bool)


NOTHING_HIDDEN = Missingness()


def _interleaved(shares: np.ndarray, count: int) -> np.ndarray:
    """Return `count` indices into `shares`, so that every prefix holds each index in about its share.

    For example, the shares [0.5, 0.5] give 0, 1, 0, 1 and so on.
    """
    due_times = (np.arange(count) + 0.5) / shares[:, None]
    earliest = np.argsort(due_times, axis=None, kind="stable")[:count]
    return earliest // max(count, 1)
