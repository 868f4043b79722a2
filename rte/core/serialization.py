"""Parsing and validation of the versioned JSON formats."""

import json

from pydantic import BaseModel, ValidationError

from rte.core.errors import InputError


def parse_versioned_json[Model: BaseModel](
    model_class: type[Model], content: bytes, *, name: str, description: str
) -> Model:
    """Parse a JSON document that has a `version` field.

    Args:
        model_class: The schema. The default of its `version` field is the latest supported version.
        content: The file's bytes.
        name: The file's name in error messages.
        description: The format's name in error messages, such as "settings file".

    Returns:
        The validated instance.

    Raises:
        InputError: The JSON is malformed, its version is missing or too new, or it does not match the schema.
    """
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a {description}: it is not valid JSON ({error}).") from None
    version = document.get("version") if isinstance(document, dict) else None
    max_version = model_class.model_fields["version"].default
    if type(version) is not int:
        raise InputError(f"{name} is not a {description}: it has no version number.")
    if version > max_version:
        raise InputError(f"{name} has format version {version}; this release reads up to {max_version}. Upgrade it.")
    try:
        return model_class.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{name} is not a valid {description}: {describe_first_error(error)}.") from None


def describe_first_error(error: ValidationError) -> str:
    """Format the first failure of a pydantic validation.

    Args:
        error: The exception, which may hold several failures.

    Returns:
        "field.path: message" without a final period, or only the message for a model-level failure.
    """
    details = error.errors()[0]
    field_path = ".".join(map(str, details["loc"]))
    message = details["msg"].removeprefix("Value error, ").removesuffix(".")
    return f"{field_path}: {message}" if field_path else message
