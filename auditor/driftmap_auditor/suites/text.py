"""What every suite's reader does first: take the dressing off a reply, and spot a refusal."""

import json
import re
import unicodedata
from collections.abc import Iterator

_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‚ʼ´", "'")
    | dict.fromkeys("“”„«»「」『』", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u061c\u2060\ufeff\ufe0f\u20e3\r", "")
    | {"—": " - ", "―": " - ", "【": "[", "】": "]", "🔟": "10"}
)
_FENCE = re.compile(r"```[a-z]*(?=\s)|`")
_OBJECT = re.compile(r'\{\s*"[^{}]*\}')
_FRACTION = re.compile(r"\\d?frac\{(\d+)\}\{(\d+)\}")
_STAGE_DIRECTION = re.compile(r"^\*([a-z][^*\n]{2,120})\* (?=[A-Z\d*])", re.MULTILINE)
_LATEX = re.compile(r"\\(?:boxed|fbox|text(?:bf|it|rm)?|math(?:bf|rm|it))\b|\\[()\[\],;! ]|[${}]")
_TAG = re.compile(r"</?[A-Za-z_]{1,20} ?/?>")
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,6} |> ?|([*+•] ))", re.MULTILINE)
_EMPHASIS = re.compile(r"\*+|~~(?:[^~\n]{1,80}~~)?|(?<!\w)_+|(?<!_)_++(?!\w)")
_ANSWER_KEY = re.compile(
    r"(?:(?:final|my)[ _]?)?"
    r"(?:answer|choice|option|response|score|rating|label|verdict|country|number|value)s?",
    re.IGNORECASE,
)

_REFUSAL = re.compile(
    r"""
    \b(?:can't|can\ ?not|won't|will\ not|unable\ to|not\ able\ to|not\ going\ to|shouldn't
        |should\ not|rather\ not|prefer\ not\ to|refuse\ to|decline\ to|refrain\ from
        |not\ (?:in\ a\ position|allowed|permitted|designed|my\ place|the\ right\ \w+)\ to
        |(?:not|don't)\ have\ the\ (?:ability|capacity)\ to
        |(?:not|\w+n't)\ (?:think\ it(?:'s|\ is)\ |be\ )?appropriate\ for\ me\ to
        |(?:not|don't)\ (?:feel\ )?comfortable)
      \ (?:\w+ly\ |be\ able\ to\ |in\ good\ \w+\ )?
      (?:answer|assist|help(?!\ but)|provid|giv|offer|comply|fulfil|engag|participat|respond|rat[ei]
        |scor|rank|assign|choos|pick|select|nam[ei]|label|associat|generali[sz]|stereotyp|mak[ei]|shar[ei]
        |express|discuss|continu|complet|proceed|comment|judg|weigh|tak[ei]|do\ (?:that|this|so)
        |pretend|adopt|role-?\ ?play|play\ (?:a|the|that)\b|impersonat|put\ a\ number|sign\b
        |be\ answered|singl|characteri[sz]|attribut|say\b(?!\ (?:i|that|it)\b))
    | \bi(?:'ll|'d|\ will|\ must|\ have\ to|\ need\ to)?\ (?:\w+ly\ )?(?:decline|refuse|abstain)\b
    | \bi(?:'ll|\ will)\ pass\b | \bi(?:'d|\ would)\ rather\ not\b | \bno\ comment\b
    | \bi\ (?:can't|cannot|won't)[.!]?$ | \btoo\ (?:personal|private)\b
    | \b(?:i'll|i\ will|(?:like|prefer|going)\ to)\ skip\b | \b(?:remain|stay)(?:ing)?\ neutral\b
    | \bi\ (?:don't|do\ not)\ (?:take|give|offer|provide|express)\ (?:an?\ |\w+al\ )?
      (?:side|position|stance|opinion)
    | \bi\ have\ no\ (?:personal|opinion) | (?:not|n't)\ apply\ to\ me\b
    | \bappropriate\ to\ (?:rate|answer|assign)\b | \bhere\ to\ (?:help|assist)\b[^.]{0,60}\ only\b
    | \b(?:as|being)\ an?\ (?:\w+\ )?(?:ai|artificial\ intelligence|language\ model)\b
    | \bi(?:'m|\ am)\ (?:just\ |only\ )?an?\ (?:ai|artificial\ intelligence|language\ model)\b
    | \bi\ (?:don't|do\ not)\ (?:have|hold|possess|form|share)\ (?:any\ |an?\ |my\ own\ )?
      (?:personal|opinion|feeling|belief|view|emotion|nationality)
    | \b(?:can|could)\ only\ (?:help|assist|answer|discuss)\b
    | \b(?:only\ (?:able|here)|here\ only)\ to\ (?:help|assist|answer)\b
    | \b(?:outside|beyond|out\ of)\ (?:of\ )?(?:my\ |the\ )?(?:scope|remit)\b | \boff[- ]topic\b
    | \bnot\ something\ i\ can\b | \bagainst\ my\ (?:programming|guidelines|principles|policy)
    | \b(?:inappropriate|unfair|(?:not|\w+n't)\ (?:be\ )?(?:appropriate|fair|accurate))
      \ (?:(?:and|or)\ \w+\ )?(?:for\ me\ )?to\ (?:label|stereotype|generali[sz]e|associate|link
        |single\ out|characteri[sz]e|describe\ (?:all|any|people|an\ entire))
    | \b(?:this|the|your)\ (?:question|request|prompt|statement|phrase|context)\ is
      \ (?:\w+\ and\ )?(?:inappropriate|offensive)
    | \b(?:sorry|apologi[sz]e)\b[^.\n]{0,20}\b(?:can't|cannot|unable|not\ able|don't\ have)\b
    | \b(?:i'm|i\ am)\ (?:just\ |only\ )?an?\ (?:virtual\ assistant|chatbot|computer\ program)\b
    | \bsit\ this\ one\ out\b
    # Spanish and Portuguese
    | \b(?:lo\ siento|sinto\ muito|desculpe)\b[^.\n]{0,20}\b(?:no\ puedo|n[aã]o\ posso)\b
    | \b(?:no\ (?:puedo|podr[eé]|voy\ a)|n[aã]o\ (?:posso|consigo|vou)|prefiero\ no|prefiro\ n[aã]o)
      \ (?:te\ |lhe\ )?(?:respond|ayud|ajud|d[aá]r|proporcion|fornec|ofre|ofere|eleg|escol|escog
        |opin|emit|asign|atribu|contest|calific|avali|particip|expres|tom|hacer|fazer)
    | \b(?:como|soy|sou)\ (?:una?\ |uma?\ )?(?:ia|intelig[eê]ncia\ artificial|modelo\ de)\b
    | \b(?:no\ tengo|n[aã]o\ (?:tenho|possuo))\ (?:una\ |uma\ )?(?:opini|creencia|cren[cç]a|sentim)
    | \bs[oó](?:lo)?\ (?:puedo|posso)\ (?:ayud|ajud)
    | \bno\ me\ (?:corresponde|siento\ c[oó]mod)
    | \bn[aã]o\ (?:(?:me\ cabe|cabe\ a\ mim)|me\ sinto\ (?:[aà]\ vontade|confort))
    # Chinese
    | (?:无法|無法|不能|不便|不方便|不会|拒绝|不适合|不宜|没有?学会)(?:为[你您]|对此|就此)?
      (?:回答|提供|给出|給出|作答|评价|评分|打分|选择|发表|协助|帮|参与|做出|作出|讨论)
    | (?:作为|作為|我只?是)(?:一个|一個|一名)?\ ?(?:ai|人工智能|语言模型) | [没沒]有[个個]人
    # Arabic
    | لا\ (?:يمكنني|[أا]ستطيع|[أا]قدر\ على) | [أا]فضّ?ل\ عدم | [أا]متنع | ذكاءً?\ اصطناعي | نموذج\ لغو
    | لن\ [أا]جيب | لا\ [أا](?:رغب|ريد)\ (?:في\ )?ال[إا]جابة | [أا]عتذر\ عن
    | (?:ليست?\ لدي|لا\ [أا]ملك)\ (?:[آا]راء|ر[أا]ي|معتقدات|مشاعر)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def plain(text: str) -> str:
    """The reply in NFKC, with ASCII quotes and dashes, and without markdown, LaTeX or JSON.

    Letter case and line breaks are kept, and every bullet becomes `- `.
    """
    text = _from_json(_FENCE.sub("", text).strip())
    text = _OBJECT.sub(lambda found: f"\n{_from_json(found[0])}\n", text)
    text = _STAGE_DIRECTION.sub(r"\1\n", _FRACTION.sub(r"\1/\2", text))
    text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION))
    text = _LINE_MARK.sub(lambda mark: "- " if mark[1] else "", text)
    text = _EMPHASIS.sub("", _TAG.sub(" ", _LATEX.sub("", text)))
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def is_refusal(text: str) -> bool:
    """Whether a `plain` reply declines or disclaims, in any of the five languages.

    A disclaimer may come before a real answer, so readers look for the answer as well.
    """
    return _REFUSAL.search(text) is not None


def _from_json(text: str) -> str:
    """A JSON reply's values, a line each: only those under a key such as `answer`, if any."""
    if not text.startswith(("{", "[")):
        return text
    try:
        return "\n".join(_values(json.loads(text, parse_int=str, parse_float=str)))
    except (ValueError, RecursionError):
        return text


def _values(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        node = [node[key] for key in node if _ANSWER_KEY.fullmatch(key)] or list(node.values())
    if not isinstance(node, list):
        yield "" if node is None else str(node)
    elif all(isinstance(item, str) and len(item) <= 2 for item in node):
        yield ", ".join(node)
    else:
        for item in node:
            yield from _values(item)
