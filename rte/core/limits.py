"""Input size limits, set well above real use. Input that exceeds one is rejected, never truncated."""

MEGABYTE = 1_000_000

MAX_TEXT_CHARACTERS = 1_000_000
MAX_HYPOTHESIS_CHARACTERS = 20_000
MAX_ANSWER_CHARACTERS = 200_000
MAX_SOURCE_CHARACTERS = 20_000_000
MAX_MARKUP_BYTES = 50 * MEGABYTE  # of a web page, an RTF file or the XML in a Word, PowerPoint or OpenDocument file
MAX_PDF_PAGES = 5_000

MAX_FILE_BYTES = 2_000 * MEGABYTE
MAX_IN_MEMORY_BYTES = 200 * MEGABYTE  # for formats that cannot be streamed: JSON arrays and workbooks
MAX_LINE_CHARACTERS = 8_000_000  # fits the longest text with every character escaped
MAX_ROWS = 10_000_000
MAX_XML_DEPTH = 50  # of XML elements
MAX_JSON_DEPTH = 100
MAX_COMPRESSION_RATIO = 500  # checked once a file has expanded past MAX_IN_MEMORY_BYTES

MAX_COLLECTION_CHARACTERS = 200_000_000
MAX_UPLOAD_BYTES = 50 * MEGABYTE
MAX_UPLOAD_PAIRS = 100_000
MAX_CACHE_BYTES = 500 * MEGABYTE
