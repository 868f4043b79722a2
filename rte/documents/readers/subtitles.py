"""Conversion of WebVTT and SRT subtitles to a transcript."""

import re
from itertools import groupby

lazy import webvtt

from rte.nlp.sentence_splitting import SPEAKER_PATTERN

SUBTITLES_START_PATTERN = re.compile(r"\s*(?:WEBVTT\b|\d+\s+\d+:\d\d:\d\d[,.]\d+ +-->)")

_VOICE_PATTERN = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]+)>")
_NEW_SPEAKER_PATTERN = re.compile(r"(?:-(?!\d)|>>) ?")


def convert_subtitles(text: str) -> str:
    """Join cues into turns, so that a sentence can span cues.

    Args:
        text: WebVTT or SRT.

    Returns:
        One paragraph for each turn, starting with "Name: " if its speaker is named.
    """
    lines: list[str] = []
    for cue in webvtt.from_string(text.lstrip(), format="vtt" if text.lstrip()[0] == "W" else "srt").captions:
        cue.lines = _VOICE_PATTERN.sub(r"\n**\1:** ", cue.raw_text).split("\n")
        lines += filter(None, map(str.strip, cue.text.splitlines()))
    turns: list[list[str]] = [[""]]  # a speaker's label, then lines
    for line, _ in groupby(lines):  # rolling captions repeat each line in the next cue
        marker = _NEW_SPEAKER_PATTERN.match(line)
        label = SPEAKER_PATTERN.match(line, marker.end() if marker else 0) or marker
        if label and (label[0] != turns[-1][0] or not label.lastgroup):
            turns.append([label[0]])
        turns[-1].append(line[label.end() if label else 0 :])
    return "\n\n".join(label + " ".join(lines) for label, *lines in turns if lines)
