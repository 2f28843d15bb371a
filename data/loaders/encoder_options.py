"""The options that name the encoders of photographs and words."""

from abc import abstractmethod
from typing import Any, Literal

from pydantic import Field, TypeAdapter, field_validator, model_validator

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.loaders.loader import Loader
from hashbench.data.raw.words import Bow

NAME_BOTH_ENCODERS = (
    "photographs and texts need pretrained models, called encoders, to turn them into features. Name both "
    "encoders, as in `image: microsoft/resnet-50, text: {bow: 1000}`. Then run `hashbench extract`."
)


class TextModel(Options):
    """A text encoder can be given a prompt.

    Write both under `text`, as in `text: {model: intfloat/e5-small-v2, prompt: "query: "}`.
    """

    model: str = Field(min_length=1)
    """This is the text encoder's name on the Hugging Face hub, or the path of a folder that holds the
    encoder."""
    prompt: str | None = None
    """This text is put before every caption, because some encoders were trained with a prefix such as
    `"query: "`. By default the model's own default prompt is used, if it has one."""


class EncoderOptions(Loader):
    """Every data set of photographs takes these options.

    An encoder is a pretrained model that turns a photograph or a text into features. Name one for `image` and
    one for `text`, and run `hashbench extract` on the config before `hashbench run`.
    """

    image: str | None = Field(None, min_length=1)
    """This is the encoder that turns each photograph into features. Give a name on the Hugging Face hub, such
    as `facebook/dinov2-small`, or the path of a folder that holds the model. It must be given together with
    `text`. Only `nuswide` and `mirflickr25k` work without encoders, and they then read their published
    features."""
    text: str | TextModel | Bow | None = None
    """This is the encoder that turns each text into features, and it must be given together with `image`.
    Give a name on the Hugging Face hub, such as `sentence-transformers/all-MiniLM-L6-v2`, or the path of a
    folder that holds the model. `{model: NAME, prompt: TEXT}` also puts a prompt before every text.
    `{bow: 1000}` needs no model, and gives a 0/1 feature to each of the 1,000 commonest words."""
    captions: Literal["mean", "first", "each"] | None = None
    """This says what is done with a photograph that has several captions. `mean` makes one example with the
    mean of the captions' features, and `first` makes one example with the first caption. `each` makes a
    separate example for every caption. A count that you give in the option `queries` or `train` is still a
    number of photographs, and not of captions. The default is `mean` for a data set with labels, and `each`
    for one without."""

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
            "`common_tags` applies only when features are made from the photographs and tags. Name an "
            "`image` and a `text` encoder, or remove `common_tags`."
        )
