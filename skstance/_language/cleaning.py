"""The steps that clean the text of posts."""

import html.entities
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import regex

from skstance._language.stop_words import STOP_WORDS
from skstance._storage.plain import Words


@dataclass(frozen=True)
class Cleaner:
    """The steps' regular expressions, which a fitted model keeps."""

    quote: str
    entity: str
    url: str
    html_tag: str
    mention: str
    hashtags: str
    word_boundary: str
    emoji: str
    joining_punctuation: str
    punctuation: str
    stop_words: Words

    @cached_property
    def steps(self) -> dict[str, Callable[[str], str]]:
        """Each switch of TweetPreprocessor and its step, in the order in which they run."""

        def replacing(pattern: str, by: str | Callable[..., str]) -> Callable[[str], str]:
            return partial(regex.compile(pattern).sub, by)

        split_words, stop_words = replacing(self.word_boundary, " "), self.stop_words
        close_up, open_up = (
            replacing(self.joining_punctuation, ""),
            replacing(self.punctuation, " "),
        )
        return {
            "remove_quotes": lambda text: split_quotes(self.quote, text)[0],
            "unescape_html": replacing(self.entity, _unescape),
            "remove_urls": replacing(self.url, " "),
            "remove_html_tags": replacing(self.html_tag, lambda tag: " " * bool(tag["apart"])),
            "remove_mentions": replacing(self.mention, " "),
            "split_hashtags": replacing(self.hashtags, lambda match: split_words(match[0])),
            "remove_emoji": replacing(self.emoji, " "),
            "remove_punctuation": lambda text: open_up(close_up(text)),
            "lowercase": str.lower,
            "remove_stop_words": lambda text: " ".join(
                word for word in text.split() if word.lower() not in stop_words
            ),
        }


def split_quotes(pattern: str, text: str) -> tuple[str, str]:
    """Return the author's own lines, if there are any, and the last passage quoted."""
    if ">" not in text and "gt;" not in text:
        return text, ""
    own = regex.sub(pattern, "\n", text)
    if own == text or not own.strip():
        return text, ""
    # Lines that are quoted twice over are from further up the thread.
    passages = [" ".join(match.captures("line")).strip() for match in regex.finditer(pattern, text)]
    return own.strip(), next(filter(None, reversed(passages)), "")


def _unescape(match: regex.Match[str]) -> str:
    # Posts are often escaped more than once, as in "&amp;amp;".
    name = match[0].rsplit("amp;", 1)[-1].removeprefix("&")
    is_entity = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}") if is_entity else f"&{name}"


_BLOCK_TAGS = "a|blockquote|br|div|h[1-6]|hr|img|li|ol|p|pre|table|tbody|td|th|thead|tr|ul"
# These may stand within a word.
_INLINE_TAGS = "b|code|del|em|font|i|mark|small|span|strike|strong|sub|sup|u|wbr"
_MARK = r"(?:>|&(?:amp;)*+gt;)"

CLEANER = Cleaner(
    # Lines in Markdown's and e-mail's style. Not ">50% agree", ">_<", or Reddit's ">!spoiler!<".
    quote=(
        rf"(?:(?<![^\r\n])[ \t]*+{_MARK}(?![\d=_!:$]|\.[<&])[ \t]*+"
        rf"(?:{_MARK}[^\r\n]*+|(?P<line>[^\r\n]*+))[\r\n]*+)+"
    ),
    # With its semicolon only: html.unescape alone would read the "&not" in "yes&nothing else" as ¬.
    entity=r"&(?:amp;)*#?\w{1,32};",
    # URLs end at the first character outside ASCII, since some scripts put no space after them;
    # at the marks of HTML; and at a comma before a word.
    url=(
        r"(?i)(?:https?://|\bwww\.(?=\w)|\bpic\.twitter\.com/)"
        r"(?:[!#-+\--;=?-~]++|,(?![a-z]))*+"
    ),
    # Known names, and attributes with values, so that "<sarcasm>" and "a <b and c> d" stay.
    html_tag=(
        rf"(?i)</?(?:(?P<apart>{_BLOCK_TAGS})|{_INLINE_TAGS})"
        r"""(?:\s++[\w:-]++=\s*+(?:"[^"<>]*+"?|'[^'<>]*+'?|[^\s"'<>]*+))*+\s*+/?>"""
    ),
    mention=r"(?<![A-Za-z0-9_])@[A-Za-z0-9_]+(?:['\u2019]s\b)?:?",
    hashtags=r"(?<![A-Za-z0-9_&])(?:#(?!\d+\b)\w+)+",
    word_boundary=(
        r"[#_]|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})"
        r"|(?<=\p{Lu})(?=\p{Lu}(?!s\b)\p{Ll})"  # after an acronym, unless it is a plural
    ),
    # The joiner goes only after an emoji, because Persian and Indic scripts spell with it.
    emoji=(
        r"(?:[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
        r"|[#*0-9]\ufe0f?\u20e3)[\u200d\ufe0f\U000e0020-\U000e007f]*"
    ),
    joining_punctuation=r"['\u2019`*/_&-]+",
    punctuation=r"[\p{P}$+<=>^|~]+",
    stop_words=STOP_WORDS,
)
