"""Patterns for the non-word content of a string: HTML entities, HTML tags and control characters."""

import re

PAGE_BREAK = "\f"
"""Follows each page or slide of a converted document."""

ENTITY_PATTERN = re.compile(
    r"&(?:amp;)*(?:quot|apos|amp|lt|gt|nbsp|[lr][sd]quo|[mn]dash|hellip|pound|euro|#\d{1,7}|#x\w{1,6});"
)

_BLOCK_TAG_NAMES = (
    "p|div|br|hr|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tfoot|tr|td|th|caption|blockquote|pre|html|body|"
    "article|section|header|footer|main|nav|aside|figure|figcaption"
)
_INLINE_TAG_NAMES = "a|b|i|u|s|em|strong|span|small|sub|sup|code|mark|abbr|cite|q|font|img|time|del|ins|wbr"
# Only HTML tag names and attributes with values match, so that "a<b and c>d" and "<unk>" stay text.
_ATTRIBUTES_PATTERN = r"""(?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))*+\s*+/?"""

BLOCK_TAG_PATTERN = re.compile(rf"</?(?i:{_BLOCK_TAG_NAMES}){_ATTRIBUTES_PATTERN}>")
"""A tag that starts or ends a line."""
TAG_PATTERN = re.compile(rf"</?(?i:{_BLOCK_TAG_NAMES}|{_INLINE_TAG_NAMES}){_ATTRIBUTES_PATTERN}>")

CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""A character that a terminal may interpret. Tab and line feed are not included."""

_ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]")


def has_words(text: str) -> bool:
    """Test whether a string contains a word.

    Args:
        text: Plain text or HTML.

    Returns:
        True if it has a letter or digit outside HTML entities and tags.
    """
    if "&" in text:
        text = ENTITY_PATTERN.sub("", text)
    if "<" in text:
        text = TAG_PATTERN.sub("", text)
    return _ALPHANUMERIC_PATTERN.search(text) is not None
