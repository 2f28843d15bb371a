"""What the loaders of photographs and words share. Their features come from `hashbench extract`."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator
from scipy.sparse import csr_array

from hashbench.core.cache import cached
from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.grouping import stated_groups
from hashbench.data.loaders.loader import Loader
from hashbench.data.raw.items import PhotoItems, commonest
from hashbench.data.raw.vectors import Vectors, image_stamp
from hashbench.data.raw.words import Bow, bag_of_words, words_of


class PhotoLoader(Loader):
    """A subclass that also has published features reads those unless `image` and `text` are given."""

    parsed_by = ("drop_unlabelled",)

    image: str | None = Field(None, min_length=1)
    """The image encoder: a name on the Hugging Face hub, or a folder."""
    text: str | Bow | None = None
    """The text encoder, or {bow: N} for the N commonest words."""
    captions: Literal["mean", "first"] = "mean"
    """Whether an item's text is the mean of all its captions, or the first alone."""

    @field_validator("text", mode="before")
    @classmethod
    def _encoder_or_bag(cls, given: Any) -> Any:
        return Bow.model_validate(given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _has_encoders(self) -> "PhotoLoader":
        if not (self.image and self.text) and (self.image or self.text or not self.downloads):
            raise ValueError(
                "name both encoders, as in `image: microsoft/resnet-50, text: {bow: 1000}`. Then run "
                "`hashbench extract`."
            )
        return self

    @abstractmethod
    def item_sources(self) -> dict[str, Source]:
        """The files that `parse_items` reads."""

    @abstractmethod
    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        """It does not look at the images."""

    def view_names(self) -> list[str]:
        return ["I", "T"] if self.image else super().view_names()

    def sources(self) -> dict[str, Source]:
        return self.item_sources()

    def items(self) -> PhotoItems:
        """One for each of the data set's rows. An image that is absent has an empty name."""
        sources = self.item_sources()
        own = self.model_dump(mode="json", exclude=set(PhotoLoader.model_fields))
        if self.reads_groups():
            own["groups"] = self.groups
        identity = [type(self).__name__, own, str(next(iter(sources.values())))]
        version = super()._version(sources), source_digest(__name__)
        items = PhotoItems.unpack(
            cached("items", identity, version, lambda: self.parse_items(sources).pack())
        )
        named = [row for row, name in enumerate(items.images) if name]
        absent = {row for row in named if not image_stamp(items.path(row))}
        if 2 * len(absent) >= len(named):
            example = f", such as {items.path(min(absent))}" if absent else ""
            raise InputError(
                f"{len(absent):,} of its {len(named):,} images are absent{example}. Check the paths, and "
                "unpack any archive."
            )
        texts = [
            [text for text in map(str.strip, own) if text][: 1 if self.captions == "first" else None]
            for own in items.texts
        ]
        items = replace(
            items,
            images=["" if row in absent else name for row, name in enumerate(items.images)],
            texts=texts,
        )
        if not any(texts):
            raise InputError("none of its items has a text. Check its files.")
        items = items.take(
            np.array([*map(any, zip(items.images, texts, strict=True))]), "examples with neither view"
        )
        return items.take(
            np.logical_or(items.labels.any(axis=1), not self.drop_unlabelled), "examples with no label"
        )

    def to_encode(self, items: PhotoItems) -> list[tuple[Vectors, list[str]]]:
        """Each encoder's store, and the distinct paths or texts that it must hold."""
        paths = list(dict.fromkeys(items.path(row) for row, name in enumerate(items.images) if name))
        work = [(Vectors(str(self.image), "image"), paths)]
        if isinstance(self.text, str):
            work.append(
                (Vectors(self.text, "text"), list(dict.fromkeys(text for own in items.texts for text in own)))
            )
        return work

    def _version(self, sources: dict[str, Source]) -> object:
        if not self.image:
            return super()._version(sources)
        work = self.to_encode(self.items())
        stores, paths = [[store.folder.name, store.about()] for store, _ in work], work[0][1]
        return [super()._version(sources), stores, digest([[path, image_stamp(path)] for path in paths])]

    def parse(self, sources: dict[str, Source]) -> Dataset:
        items = self.items()
        own = [[[items.path(row)] if name else [] for row, name in enumerate(items.images)], items.texts]
        views, encoders = [], []
        for (store, distinct), lists in zip(self.to_encode(items), own, strict=False):
            views.append(_means(lists, distinct) @ store.read(distinct))
            encoders.append(store.about())
        described = [f"{about['name']} at {about['revision'][:7]}" for about in encoders]
        notes = [f"Prepared for {about['name']}: {about['preprocessing']}." for about in encoders]
        if isinstance(self.text, Bow):
            words = [words_of(texts, items.are_tags) for texts in items.texts]
            vocabulary = commonest(words, self.text.bow)
            views.append(bag_of_words(words, vocabulary))
            encoders.append({"name": "bag of words", "vocabulary": vocabulary, "are_tags": items.are_tags})
            described.append(f"the {len(vocabulary):,} commonest {'tags' if items.are_tags else 'words'}")
        which = ["the first caption"] * (self.captions == "first")
        caveats = [f"images by {described[0]}", f"texts by {described[1]}", *which, *items.caveats]
        observed = np.array([list(map(bool, lists)) for lists in own]).T
        facts = Facts(caveats=caveats, notes=notes, encoders=encoders)
        named = list(zip(("the images", "the texts"), views, strict=True))
        dataset = assemble(named, items.labels, 0, facts, observed)
        return dataset.grouped_by(stated_groups(np.array(items.groups))) if items.groups else dataset


def _means(lists: list[list[str]], distinct: list[str]) -> csr_array:
    """The matrix that takes each item's mean over its own rows of `distinct`."""
    place, counts = {name: row for row, name in enumerate(distinct)}, np.array(list(map(len, lists)))
    columns, weights = [place[name] for own in lists for name in own], 1 / np.repeat(counts, counts)
    return csr_array(
        (weights.astype(np.float32), columns, np.r_[0, counts.cumsum()]), (len(lists), len(distinct))
    )
