"""The options that name the encoders of photographs and words."""

from abc import abstractmethod
from typing import Any, Literal

from pydantic import Field, TypeAdapter, field_validator, model_validator

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.loaders.loader import Loader
from hashbench.data.raw.words import Bow

NAME_BOTH_ENCODERS = (
    "name both encoders, as in `image: microsoft/resnet-50, text: {bow: 1000}`. Then run `hashbench extract`."
)


class TextModel(Options):
    model: str = Field(min_length=1)
    """A name on the Hugging Face hub, or a folder."""
    prompt: str | None = None
    """What is put before each text. By default, it is the model's own default prompt."""


class EncoderOptions(Loader):
    """A loader that takes the keys `image`, `text` and `captions`."""

    image: str | None = Field(None, min_length=1)
    """The image encoder: a name on the Hugging Face hub, or a folder."""
    text: str | TextModel | Bow | None = None
    """The text encoder, or {model: NAME, prompt: TEXT}, or {bow: N} for the N commonest words."""
    captions: Literal["mean", "first", "each"] | None = None
    """An item's text is the `mean` of its captions or the `first` alone, or `each` caption gets a row. By
    default it is `mean`, and `each` where there are no labels."""

    @field_validator("text", mode="before")
    @classmethod
    def _encoder_or_bag(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = {str(key).lower() for key in given}
        if not keys & {"bow", "model", "prompt"}:
            raise ValueError("give an encoder's name, or {model: NAME, prompt: TEXT}, or {bow: 1000}.")
        return Bow.model_validate(given) if "bow" in keys else TextModel.model_validate(given)

    @classmethod
    def field_named(cls, key: object) -> str:
        if str(key).lower() == "prompt":
            raise InputError('`prompt` goes under `text`, as in text: {model: NAME, prompt: "query: "}.')
        return super().field_named(key)

    @model_validator(mode="after")
    def _has_both_encoders_or_neither(self) -> "EncoderOptions":
        if bool(self.image) != bool(self.text):
            raise ValueError(NAME_BOTH_ENCODERS)
        return self


class FeaturesOrPhotos(EncoderOptions):
    """The options of a data set that is published both as features and as photographs.

    Such a data set has one name in a config, and two loaders, which are subclasses of its options.
    `model_validate` builds the loader of photographs if the config names an `image` encoder, and otherwise
    the loader of features.
    """

    @classmethod
    @abstractmethod
    def loaders(cls) -> tuple[type[Loader], type[Loader]]:
        """Return the loader of the published features, and the loader of the photographs."""

    @classmethod
    def model_validate(cls, obj: Any, **settings: Any) -> Any:
        """Check a config's options, `obj`, and return the loader that they ask for."""
        features, photos = cls.loaders()
        loader = photos if _names_an_image_encoder(obj) else features
        # The loader inherits this method, so a call of `loader.model_validate` would never end.
        return TypeAdapter(loader).validate_python(obj, **settings)


def _names_an_image_encoder(options: Any) -> bool:
    """Return whether a config's entry sets the key `image`, in any letter case."""
    return any(str(key).casefold() == "image" and value is not None for key, value in dict(options).items())


def refuse_common_tags(common_tags: int | None) -> None:
    """Refuse the option `common_tags`, which a loader of published features cannot apply."""
    if common_tags:
        raise InputError(
            "`common_tags` is for the photographs. Name an `image` and a `text` encoder, or remove it."
        )
