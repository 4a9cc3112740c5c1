"""The affix classes of the original system, under its own names for them."""

import re

_LETTERS = "[a-z]+"


def _starts(affixes: str, rest: str = _LETTERS) -> str:
    return f"(?:{'|'.join(affixes.split())}){rest}"


def _ends(affixes: str, rest: str = _LETTERS) -> str:
    return f"{rest}(?:{'|'.join(affixes.split())})"


def _noun_ends(affixes: str) -> str:
    return _ends(affixes, "[a-z]*") + "s?"


_DEVERBAL_AGENT = _noun_ends("ant ee er ar or")
_DENOMINAL_AGENT = _noun_ends("ian ist ster yst")

_PATTERNS = {
    "deva:": _DEVERBAL_AGENT,
    "denoa:": _DENOMINAL_AGENT,
    "age:": f"{_DEVERBAL_AGENT}|{_DENOMINAL_AGENT}",
    "deno:": _noun_ends("age dom hood ism ship ry ocracy ese ite"),
    "dev:": _noun_ends("al ce ion ment ure ing"),
    "dead:": _ends("ce cy ty ness", "[a-z]*"),
    "ctb:": _ends("en ize ise ate fy"),
    "ps:": _ends("en ed ing"),
    "ev:": _ends("a e i o u y"),
    "hv:": _ends("ous ful y ive ant ent ose"),
    "ble:": _ends("ble"),
    "rel:": _ends("al il ic"),
    "en:": _ends("en"),
    "esc:": _ends("escent"),
    "oid:": _ends("oid"),
    "sup:": _ends("est most"),
    "abs:": _ends("less"),
    "lik:": _ends("ical ish ory"),
    "dis": _ends(
        """centesis cele itis lepsy oma phobia lagnia phonia plegia asis derma lalia malacia megaly
        melia metropia odynia onychia opsia opia osmia pathy penia phasia phrenia thymia""",
        "[a-z].*",
    ),
    "fsb:": _starts("back front side", ".*") + "|" + _ends("back front side", ".*"),
    "neg:true": _starts("un non in im dis dys a contr counter", ".+"),
    "sa:": _starts("a"),
    "to:": _starts("pre post fore ex re mid"),
    "deg:": _starts("arch super out sur sub over under hyper ultra mini"),
    "loc:": _starts(
        """super sub inter trans intra endo exo ecto ent ante circum cata peri para fore mid
        opistho supra"""
    ),
    "num:": _starts(
        """ennea uni mono bi di tri multi poly quad penta hexa hepta octo octa novem noven dec
        dodec milli peta centi tetra singul"""
    ),
    "bod:true": _starts(
        """thyro pyel pylor sangui syndesmo syring laryng phleb pulmo rhin reni reno ptero phyll
        oro oto enter dent adren arteri blephar cephal brachi bronch cervic arth cardi caud chondr
        cost crani cuti cyst dactyl derm encephal gastr gnath hepat kerat myo nephr neuro ocul
        odont ophthalm oste ped pell pleur pneum pod soma stome thorac trache"""
    ),
}
_MATCHERS = {name: re.compile(pattern).fullmatch for name, pattern in _PATTERNS.items()}


def affix_classes(form: str) -> list[str]:
    form = form.lower()
    return [name for name, matches in _MATCHERS.items() if matches(form)]
