"""The base class of the loaders of photographs and words. Their features come from `hashbench extract`."""

import os
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import model_validator
from scipy.sparse import csr_array

from hashbench.core.cache import cached
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, abridged
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.encoder_options import NAME_BOTH_ENCODERS, EncoderOptions, TextModel
from hashbench.data.loaders.grouping import stated_groups
from hashbench.data.raw.earlier_vectors import carry_over, earlier_store
from hashbench.data.raw.items import IMAGE_VIEW, TEXT_VIEW, PhotoItems
from hashbench.data.raw.vectors import Vectors, image_stamp
from hashbench.data.raw.words import Bow, bag_of_words, words_of
from hashbench.data.repeats import Repeats
from hashbench.data.vocabulary import Words


class PhotoLoader(EncoderOptions):
    """A loader that turns photographs and words into features. A subclass lists the items."""

    @model_validator(mode="after")
    def _has_encoders(self) -> "PhotoLoader":
        if not (self.image and self.text):
            raise ValueError(NAME_BOTH_ENCODERS)
        return self

    @abstractmethod
    def item_sources(self) -> dict[str, Source]:
        """Return the files that `parse_items` reads."""

    @abstractmethod
    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        """Return the items that the files list. The images themselves are not opened."""

    def sources(self) -> dict[str, Source]:
        return self.item_sources()

    def parse_options(self) -> dict[str, Any]:
        return super().parse_options() | {"drop_unlabelled": self.drop_unlabelled}

    def check_absent_images(self, items: PhotoItems, absent: list[str]) -> None:
        """Refuse the items if too many of their images are `absent`. A published set may lack a few."""
        count = sum(map(bool, items.images))
        if 2 * len(absent) >= count:
            raise InputError(
                f"{len(absent):,} of the data set's {count:,} images are absent, such as "
                f"{os.path.join(items.folder, absent[0])}. Check the paths, and unpack any archive."
            )

    def _with_absent_images_blank(self, items: PhotoItems) -> PhotoItems:
        is_there = [bool(name and image_stamp(items.path(row))) for row, name in enumerate(items.images)]
        absent = [name for name, there in zip(items.images, is_there, strict=True) if name and not there]
        if not absent:
            return items
        self.check_absent_images(items, absent)
        names = abridged([os.path.basename(name) for name in absent])
        return replace(
            items,
            images=[name if there else "" for name, there in zip(items.images, is_there, strict=True)],
            notes=[*items.notes, f"These images are absent, and each counts as a missing modality: {names}."],
        )

    def items(self) -> PhotoItems:
        """Return one entry for each of the data set's rows. An image that is absent has an empty name."""
        items = self._with_absent_images_blank(self._parsed_items())
        items = replace(items, texts=[self._used_texts(texts) for texts in items.texts])
        if not any(items.images):
            raise InputError("none of the data set's examples has an image. Check the data set's files.")
        if not any(items.texts):
            raise InputError("none of the data set's examples has a text. Check the data set's files.")
        has_a_view = [bool(image or texts) for image, texts in zip(items.images, items.texts, strict=True)]
        items = items.take(np.array(has_a_view), "examples with neither modality")
        has_labels = items.labels.shape[1] > 0
        if self.drop_unlabelled and has_labels:
            items = items.take(np.asarray(items.labels.any(axis=1)), "examples with no label")
        if self.captions == "each" or not (self.captions or has_labels):
            return items.one_for_each_caption()
        return items

    def has_shared_space(self) -> bool:
        """A model that encodes both photographs and texts, as CLIP does, puts them in one space."""
        stores = self.stores()
        return super().has_shared_space() or (len(stores) == 2 and stores[0].encoder == stores[1].encoder)

    def _parsed_items(self) -> PhotoItems:
        """Return what `parse_items` returns, from the cache if the files have not changed."""
        sources = self.item_sources()
        options = self.model_dump(mode="json", exclude=set(PhotoLoader.model_fields))
        if self.reads_groups():
            options["groups"] = self.groups
        first_source = next(iter(sources.values()))
        identity = [type(self).__name__, options, str(first_source)]
        version = super()._version(sources), source_digest(__name__)
        arrays = cached("items", identity, version, lambda: self.parse_items(sources).pack())
        return PhotoItems.unpack(arrays)

    def _used_texts(self, texts: list[str]) -> list[str]:
        """Return the texts of one item that are not blank, or only the first of those."""
        filled = [text.strip() for text in texts if text.strip()]
        return filled[:1] if self.captions == "first" else filled

    def stores(self) -> list[Vectors]:
        """Return the store of the images' vectors and, unless the texts are a bag of words, of the texts'."""
        stores = [Vectors(str(self.image), "image")]
        if isinstance(self.text, str):
            stores.append(Vectors(self.text, "text"))
        elif isinstance(self.text, TextModel):
            stores.append(Vectors(self.text.model, "text", self.text.prompt))
        return stores

    def to_encode(self, items: PhotoItems) -> list[tuple[Vectors, list[str]]]:
        """Return each store, with the distinct paths or texts that it must hold."""
        inputs = _distinct(_image_paths(items)), _distinct(items.texts)
        return list(zip(self.stores(), inputs, strict=False))

    def _version(self, sources: dict[str, Source]) -> object:
        """The features also change when an encoder or one of the images does."""
        work = self.to_encode(self.items())
        for store, distinct in work:
            if not store.files():  # The first vectors that a store gets change its description.
                carry_over(store, distinct)
        stores = [[store.folder.name, store.about()] for store, _ in work]
        _, paths = work[0]
        stamps = [[path, image_stamp(path)] for path in paths]
        return [super()._version(sources), stores, digest(stamps)]

    def parse(self, sources: dict[str, Source]) -> Dataset:
        items = self.items()
        # For each view and each item, these are the item's paths or texts.
        inputs = [_image_paths(items), items.texts]
        views = []
        encoders = []
        for (store, distinct), lists in zip(self.to_encode(items), inputs, strict=False):
            views.append(_averaging_matrix(lists, distinct) @ _stored_vectors(store, distinct))
            encoders.append(store.about() | ({} if store.prompt is None else {"prompt": store.prompt}))
        descriptions = [f"{about['name']} at revision {about['revision'][:7]}" for about in encoders]
        notes = [
            f"The input of {about['name']} was prepared as follows: {about['preprocessing']}."
            for about in encoders
        ]
        words = None
        if isinstance(self.text, Bow):
            words = _all_words(items)
            # This view gives the plan its sizes and its copies. Each split then chooses its own words.
            views.append(words.bag(words.commonest(np.arange(len(items.texts)), self.text.bow)))
            encoders.append({"name": "bag of words", "are_tags": items.are_tags})
            kind = "tags" if items.are_tags else "words"
            descriptions.append(f"the {views[-1].shape[1]:,} commonest {kind} of the training examples")

        caveats = [f"image features from {descriptions[0]}", f"text features from {descriptions[1]}"]
        if self.captions == "first":
            caveats.append("only the first caption of each image")
        facts = Facts(
            caveats=caveats + items.caveats,
            notes=notes + items.notes,
            encoders=encoders,
            unread_labels=items.unread_labels,
        )
        observed = np.array([list(map(bool, lists)) for lists in inputs]).T
        named = list(zip(("the images", "the texts"), views, strict=True))
        dataset = replace(assemble(named, items.labels, facts=facts, observed=observed), words=words)
        return _with_stated_structure(dataset, items)


def _with_stated_structure(dataset: Dataset, items: PhotoItems) -> Dataset:
    """Add which rows are one item, which stay together and which are queries."""
    if items.numbers:
        repeats = Repeats(np.array(items.numbers), views=(IMAGE_VIEW,), listed=items.numbers[-1] + 1)
        dataset = replace(dataset, repeats=repeats)
    if items.queries:
        dataset = replace(dataset, fixed_queries=np.array(items.queries))
    groups = stated_groups(np.array(items.groups)) if items.groups else dataset.group_numbers
    return dataset.grouped_by(groups)


def _all_words(items: PhotoItems) -> Words:
    of_items = [words_of(texts, items.are_tags) for texts in items.texts]
    names = sorted({word for own in of_items for word in own})
    if not names:
        raise InputError(
            "the data set's texts have no word that a bag of words could count. Name a pretrained model "
            "under `text`, in place of `bow`."
        )
    return Words(view=TEXT_VIEW, names=names, flags=bag_of_words(of_items, names))


def _stored_vectors(store: Vectors, items: list[str]) -> np.ndarray:
    if earlier_store(store).files():
        carry_over(store, items)
        if store.absent(items):
            raise InputError(
                f"the features that an earlier version of hashbench made with {store.encoder} cannot all be "
                "used as they are. Run `hashbench extract` with this config. That command checks the stored "
                "features, and keeps the correct ones."
            )
    return store.read(items)


def _image_paths(items: PhotoItems) -> list[list[str]]:
    """Return a list for each item, which holds the path of its image or is empty."""
    return [[items.path(row)] if name else [] for row, name in enumerate(items.images)]


def _distinct(lists: list[list[str]]) -> list[str]:
    """Return the strings of all the lists, each once, in the order of their first appearance."""
    return list(dict.fromkeys(text for texts in lists for text in texts))


def _averaging_matrix(lists: list[list[str]], distinct: list[str]) -> csr_array:
    """Return the matrix, items x `distinct`, that averages the vectors of each item's paths or texts."""
    column_of = {text: column for column, text in enumerate(distinct)}
    columns = [column_of[text] for texts in lists for text in texts]
    counts = np.array([len(texts) for texts in lists])
    weights = (1 / np.repeat(counts, counts)).astype(np.float32)
    starts = np.r_[0, counts.cumsum()]
    return csr_array((weights, columns, starts), shape=(len(lists), len(distinct)))
