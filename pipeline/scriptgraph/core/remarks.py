"""Which parts of an English remark report something done. Questions, negations and intentions report nothing."""

import re

from simplemma import lemmatize

_PERSON = r"(?:i|we|you|it|they|he|she|this|that|there|these|those)"
_HELPER = r"(?:is|are|was|were|am|do|does|did|should|shall|can|could|would|will|must|may)"
_ASKS = (
    rf"(?:how|what|which|why|who|where|when {_HELPER}|{_HELPER} {_PERSON}|"
    r"(?:have|has) (?:i|we|you)|(?:is|are|does|should) (?:the|my))\b"
)
_ASKS_AT_ONCE = re.compile(
    rf"(?:(?:ok|okay|so|and|but|well|for|now|also|good|then) )*"
    rf"(?!(?:did|do) (?:it|that|this)(?: now| too| already)?$){_ASKS}"
)
_DENIES = re.compile(
    r"\b(?:not|never|cannot|forgot(?:ten)?|skip\w*|missed|failed|unable|neither|none|yet to|left out|ran out|run out|"
    r"(?:have|has|had|did|do|does|is|are|was|were|wo|ca|could|would|should|ai)n'?t|"
    r"(?:have|got|there's|is|are) no)\b|^no \w|^without|\bout of \w+$"
)
_INTENDS = re.compile(
    r"\w'll\b|\b(?:will|shall|gonna|wanna|should|must|might|maybe|(?<!s )later(?! now)|tomorrow|soon|"
    r"let me|let's|remind|tell me|wonder\w*|"
    r"(?:going|about|need|needs|want|have|has|got|plan|planning|ready|time|like|trying|supposed) to|"
    r"in a (?:minute|moment|second|bit)|"
    r"(?:i|we) (?:still |really )?(?:need|want|love|like|hate|prefer|hope|wish|can|could|would)|"
    r"(?:almost|nearly|half) (?:done|finished)|"
    r"(?:i'?m|i am|we're|we are) (?:still |just |now |currently )?(?!done|finished)\w+ing|"
    r"still \w+ing|next (?:i|we|is|up|step))\b|"
    r"^(?:if|once|before|until|unless|please)\b"
)
_BREAK = re.compile(
    r"(\s*(?:[,;:]\s|\s[-–—]\s|\b(?:and then|and|but|then|so|though|although|because|except|after)\b|"
    r"(?= before )|(?= without )|"
    r"(?<!when)(?<!how)(?<!what)(?<!for)(?<!long)(?<!much)(?<!where)(?<!why)"
    r"(?= (?:(?:for )?how (?:long|much|many|do)|"
    r"what(?:'s| is| now| next| do| should| else)|(?:should|can|shall|do) i)\b))\s*)"
)
_STANDS_ALONE = re.compile(rf"(?:now |also |already )?(?:{_PERSON}\b|(?:the|my) .*\b(?:is|are|has|have)\b)")
_OPENS_WITH_A_DEED = re.compile(
    r"(?:also |just )?(?:\w+ed|put|cut|set|took|made|let|beat|spread|did|got|ground|"
    r"\w+ (?:the|it|them|some|my|in|up|off|out))\b"
)
_SAME_IN_THE_PAST = frozenset("put cut set let spread beat split shut ground in on ready".split())
_ONLY_DONE = re.compile(r"\b(?:done|finished|did (?:it|that|this)|completed?)\b")
_IDLE = frozenset(
    """ok okay alright all right yes yeah yep sure good great nice cool fine well so and now too already just i i've
    i'm we we've we're am have has is it it's that that's this one step with done finished did complete completed
    thanks thank you hello hi bye ah oh hm perfect looks look very they""".split()
)


def _only_owns(clause: str) -> bool:
    """`I have eggs`, and not `I have beaten the eggs` or `I have the eggs in the pan`."""
    owned = re.search(r"\b(?:i|we)(?: only)?(?: have|'ve got) (.*)", clause)
    if not owned or _OPENS_WITH_A_DEED.match(owned[1]):
        return False
    return not any(
        word in _SAME_IN_THE_PAST or (lemmatize(word, lang="en") != word and not word.endswith("s"))
        for word in owned[1].split()
    )


def reports(remark: str) -> list[str]:
    """The things that a remark says are done, one for each verb, in lower case."""
    found: list[str] = []
    for sentence in re.findall(r"(?:[^.!?\n]|\.(?=\d))+[.!?]*", remark.casefold().replace("’", "'")):
        pieces = _BREAK.split(sentence.strip(" .!?"))
        clauses = [
            (" ".join(clause.split()), joint.strip())
            for clause, joint in zip(pieces[::2], ["", *pieces[1::2]])
            if clause.strip()
        ]
        asking = next((at for at, (clause, _) in enumerate(clauses) if _ASKS_AT_ONCE.match(clause)), None)
        if asking is None and "?" in sentence:
            continue
        unreal = goes_on = False
        for clause, joint in clauses[:asking]:
            # `I haven't added sugar and flour` denies both, but `... but I added the flour` begins anew.
            anew = bool(_STANDS_ALONE.match(clause)) or joint in ("but", "so")
            unreal = (
                bool(_DENIES.search(clause) or _INTENDS.search(clause) or _only_owns(clause))
                or joint == "except"
                or (unreal and not anew)
            )
            if not unreal and goes_on and not (anew or _OPENS_WITH_A_DEED.match(clause)):
                found[-1] += f" {joint} {clause}"
            elif not unreal:
                found.append(clause)
            goes_on = not unreal and not is_idle(clause)
    return found


def is_idle(report: str) -> bool:
    """Whether it names nothing, as `ok, done` does not."""
    return set(re.findall(r"[\w']+", report)) <= _IDLE


def says_only_done(said: list[str]) -> bool:
    return all(map(is_idle, said)) and any(map(_ONLY_DONE.search, said))
