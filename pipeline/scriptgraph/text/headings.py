"""What the headings of a written procedure, and the names of files, say of what they hold."""

import re

_NEEDS = r"ingredients?|tools|materials|supplies|equipment|parts (?:list|needed|required)|ppe"
_ASIDES = r"tips?|notes?|see also|references|(?:table of )?contents|prerequisites|requirements|nutrition|variations"
_ASIDES += r"|troubleshooting"
# The parts of an operating procedure, as whole headings: `Records` is one, and `Record the weight` is not.
_FRAME = r"purpose|scope|purpose and scope|(?:roles and )?responsibilit(?:y|ies)|definitions|records|approvals?"
_FRAME += r"|(?:revision|version|change) (?:history|log)|related \w+"
_STEPS = r"(?:the )?(?:steps|method|directions|instructions|procedures?|preparation)\b"
SECTION_NAME = rf"(?i:{_NEEDS}|{_ASIDES}|{_FRAME}|{_STEPS}|safety|warnings)"
WARNING_HEADING = re.compile(r"\W*(?:warnings?|cautions?|danger|safety|precautions)\b", re.I)
LEAD_IN = re.compile(
    r"(?:step|part|(?:pro )?tip|note|warning|caution|important|optional|remember|first|next|then)\b", re.I
)


def heading_kind(heading: str, is_numbered: bool) -> str:
    """What the list under a heading holds: `steps`, `warnings`, `needs`, `asides`, or nothing that the heading says."""
    if re.match(_STEPS, heading, re.I):
        return "steps"
    if WARNING_HEADING.fullmatch(heading) or (WARNING_HEADING.match(heading) and not is_numbered):
        return "warnings"
    # `Dry ingredients` names things, but `Mix the dry ingredients` is a piece of work.
    is_work = is_numbered or re.search(r"\w (?:the|your|all) ", heading, re.I)
    opening = r"\W*(?:the |required )?" if is_work else r".*\b"
    if re.match(rf"{opening}(?:{_NEEDS})\b|.*\byou.{{0,6}} need", heading, re.I):
        return "needs"
    return "asides" if re.match(rf"{opening}(?:{_ASIDES})\b|(?:{_FRAME})$", heading, re.I) else ""
