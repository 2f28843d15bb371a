"""Who lacks what: the simulator of partial data, for training rows, queries and the database alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.groups import in_first_groups, random_turns
from hashbench.data.modalities import Modalities


@dataclass(frozen=True, order=True)
class Losses:
    """Of the partial examples, the share that lose each set of modalities. With none, all are alike."""

    shares: tuple[tuple[Modalities, float], ...] = ()

    @classmethod
    def named(cls, given: object, names: Sequence[str]) -> "Losses":
        """From a config's `even`, `T` or `{I: 0.3, T: 0.7}`."""
        if str(given).lower() == "even":
            return cls()
        stated = given if isinstance(given, dict) else {given: 1}
        shares = {Modalities.named(key, names): share for key, share in stated.items()}
        if len(shares) < len(stated):
            raise InputError("one modality has two shares. Remove one.")
        if any(type(share) not in (int, float) or not 0 <= share <= 1 for share in shares.values()):
            raise InputError("each share must be a number from 0 to 1, as in {1: 0.3, 2: 0.7}. Correct it.")
        if abs(sum(shares.values()) - 1) > 0.011:  # Three times 0.33 is meant to be 1.
            raise InputError(
                f"the shares sum to {sum(shares.values()):g}. They divide the partial examples, so make them "
                "sum to 1. `pdr` says how many examples are partial."
            )
        if any(len(lost.views) == len(names) for lost in shares):
            raise InputError("an example cannot lose every modality. Name fewer.")
        return cls(tuple(sorted((lost, float(share)) for lost, share in shares.items() if share)))

    def spelled(self, names: Sequence[str] = ()) -> str:
        if len(self.shares) == 1:
            return self.shares[0][0].spelled(names)
        return ";".join(f"{lost.spelled(names)}={share:.9g}" for lost, share in self.shares) or "even"


EVEN = Losses()
_EACH_OF_TWO = (Modalities((0,)), 0.5), (Modalities((1,)), 0.5)


@dataclass(frozen=True, order=True)
class Missingness:
    """A share of the complete examples become partial, and lose what `losses` says."""

    share: float = 0
    losses: Losses = EVEN

    @classmethod
    def of(cls, share: float, losses: Losses) -> "Missingness":
        """All ways of hiding nothing are equal."""
        return cls(float(share), losses) if share else cls()

    def among(self, views: tuple[int, ...]) -> "Missingness":
        """The same for items that have only these views, which are numbered anew. Each keeps at least one."""
        shares = [
            (Modalities(lost), share)
            for modalities, share in self.losses.shares
            if 0 < len(lost := tuple(views.index(t) for t in modalities.views if t in views)) < len(views)
        ]
        possible = shares if self.losses.shares else len(views) > 1
        return Missingness.of(self.share if possible else 0, Losses(tuple(shares)))

    def hide(
        self, observed: np.ndarray, seed: int, whose: str = "", groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Booleans, examples x views, with the hidden ones false. Each `whose` has its own draw.

        All rows of one of the `groups` lose the same views, so that no hidden view is visible in a copy.
        The groups are the first of one order, so those of a lower share lose the same views at a higher one.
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
        """Booleans, `count` x `views`: what the first partial example keeps, then the second, and so on."""
        if self.losses.shares or views == 2:
            lost, shares = zip(*self.losses.shares or _EACH_OF_TWO, strict=True)
            kept = np.array([~np.isin(np.arange(views), modalities.views) for modalities in lost])
            return kept[_in_turns(np.array(shares), count)]
        # Each keeps a random subset that is neither empty nor whole: the binary digits of a number.
        subsets = stream(seed, "kept views" + whose).integers(1, 2**views - 1, count)
        return ((subsets[:, None] >> np.arange(views)) & 1).astype(bool)


NOTHING_HIDDEN = Missingness()


def _in_turns(shares: np.ndarray, count: int) -> np.ndarray:
    """A sequence of places in `shares`, every beginning of which has about those shares of them."""
    turns = (np.arange(count) + 0.5) / shares[:, None]
    return np.argsort(turns, axis=None, kind="stable")[:count] // max(count, 1)
