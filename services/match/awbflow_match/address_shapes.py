"""Tells firms' names and the lines of an address by their shape. All text here is in capitals without accents."""

# ruff: noqa: RUF001

import re
from enum import Flag, auto
from functools import lru_cache

from rapidfuzz.distance import Levenshtein


class Shape(Flag):
    NONE = 0
    STREET = auto()
    NUMBERED = auto()
    """Words and a small number, as a street has, and as goods have too."""
    TOWN = auto()
    COUNTRY = auto()


def _dotted(forms: str) -> str:
    """A pattern for abbreviations, with or without their dots and spaces."""
    return "|".join(r"(?:[. ]{0,2}|,)".join(form) for form in forms.split())


_SURE_FORMS = (
    "LIMITED|INCORPORATED|CORPORATION|LIMITADA|SIRKETI|AKTIEBOLAG|SDN\\.? BHD|A/S|"
    + r"S\.A|S\.L|B\.V|N\.V|A\.S|S\.P\.A|S\.A\.S|K\.K|[&*] ?CO|"
    + _dotted("INC CORP LLP PLC PTY PTE PVT SARL EURL SASU SRL SRO LDA EIRELI BVBA OYJ APS KFT ZRT STI DOO JSC")
    + r"|SP\.? ?Z ?[O0]\.? ?[O0]|"
    + _dotted("FZE FZCO SADECV OHG ULC LTEE SLU")
)
_GLUED_FORMS = r"[LI1]TDA?|GMBH|L\.?L\.?C"
"""No word ends so, and OCR may lose the space before them."""
_SHORT_FORMS = "COMPANY|" + _dotted("CO SA SL AG KG AB AS OY BV NV SPA SAS SNC LP KK ASA UG SE VOF SPJ SPK")
_FORM = rf"(?:(?<![A-Z0-9])(?:{_SURE_FORMS})|{_GLUED_FORMS})"
_END = r"\.?(?: ?[(*][^()]*[)*])?[ .,]*$"
_MORE_FORMS = rf"(?:[ .,&*S+]{{0,4}}(?:{_SURE_FORMS}|{_GLUED_FORMS}|{_SHORT_FORMS})){{0,3}}"
_FIRM = re.compile(rf"{_FORM}{_MORE_FORMS}{_END}|^(?:PT|UAB|SIA|OOO|ООО|АО|ЗАО)\.? \D+$|公司|会社|회사|\(주\)|\(株\)")
_MAYBE_FIRM = re.compile(rf"^\D+[ ,](?:{_SHORT_FORMS}){_END}")
_ONLY_FORM = re.compile(rf"(?:[ .,&*]*(?:{_SURE_FORMS}|{_GLUED_FORMS}|{_SHORT_FORMS}))+[ .,]*")
_FORM_THEN_MORE = re.compile(rf"(?:(?P<sure>{_FORM})|(?<=[ ,])(?:{_SHORT_FORMS})){_MORE_FORMS}\.?(?=[ .,;:]+\S)")
_TRADE = re.compile(
    r"\b(?:TRADING|INDUSTR|MANUFACT|INTERNATIONAL|GROUP|TECHNOL|ENGINEERING|ELECTRONICS|SYSTEMS|SUPPL|PRODUCTS|IMPORTS"
    r"|EXPORTS|ENTERPRISE|HOLDING|LABORATOR|UNIVERSIT|HOSPITAL|FACTORY|WORKS|SONS|FARMS|FOODS|SERVICES|SOLUTIONS)"
)
_AGENT = re.compile(
    r"\b(?:BROKER|CUSTOMS|CLEARANCE|FORWARD|FREIGHT|LOGISTI|SPEDITION|TRANSITAIRE|DOUANE|ADUANA|AIRLINES|AIRWAYS"
    r"|BANK\b|BANQUE|BANC[OA]\b|SPARKASSE|FEDEX|FEDERAL EXPRESS|DHL|UPS\b|UNITED PARCEL|CHAMBER OF COMMERCE)"
)
_AGENTS_WORDS = ("CUSTOMS", "BROKERS", "BROKERAGE", "CLEARANCE", "FORWARDING", "LOGISTICS")
_STREET = re.compile(
    r"\b(?:ROAD|RD|STREET|ST|AVENUE|AVE?|AVDA|DRIVE|DR|LANE|LN|BOULEVARD|BLVD|BD|WAY|HIGHWAY|HWY|PARKWAY|PKWY|COURT"
    r"|CRESCENT|PLACE|SQUARE|QUAY|TERRACE|PARK|ESTATE|SUITE|FLOOR|BUILDING|BLDG|P\.? ?O\.? ?BOX|RUE|CHEMIN|ROUTE|QUAI"
    r"|IMPASSE|POSTFACH|CALLE|AVENIDA|CARRER|CARRETERA|PASEO|PLAZA|POLIGONO|VIA|VIALE|CORSO|PIAZZA|STRADA|RUA|ESTRADA"
    r"|RODOVIA|PRACA|POSTBUS|UL|ULICA|ALEJA|CAD|CADDESI|SOK|SOKAK|MAH|MAHALLESI|BULVARI|ULICE|NAMESTI|UTCA|JALAN|УЛ)\b"
    r"|^(?:Z\.?[IA]|POL\.? ?IND|ZON[AE]|UNIT)\b"
    r"|(?:STRASS?E|STR|WEG|PLATZ|GASSE|ALLEE|DAMM|STRAAT|LAAN|KADE|PLEIN|GRACHT|GATAN?|VAGEN|VEJ|GADE|VEIEN|VEGEN"
    r"|KATU|TIE)\.? ?\d|[路街道号號区區市町]|丁目|[로길] ?\d"
)
_STREET_ALONE = re.compile(r"\w (?:ROAD|RD|STREET|AVENUE|LANE|INDUSTRIAL (?:ESTATE|PARK|ZONE))\.?$|^(?:RUE|CALLE|RUA) ")
_NUMBERED = re.compile(r"\d{1,5}[A-Z]?(?:[-/]\d{1,4})?,? ?\D{4,}|\D{4,}\d{1,4} ?[A-Z]?(?:[-/]\d{1,4})?")
_NAME = r"[^\W\d][^\d:]+"
_TOWN = re.compile(
    rf"""(?:^|[,·•|.+-][ ]?|\d[ ]) (?:[A-Z]{{1,2}}-)?
        (?:\d{{4,6}} | \d{{2,5}}-\d{{3,4}} | \d{{3}}[ ]\d\d) [ -]* {_NAME} \d{{0,2}} $
      | [^\W\d]{{2}} [ ,.-]{{0,3}} (?<!\d) (?:\d{{5,6}}(?:-\d{{3,4}})? | \d{{3}}[- ]\d{{3,4}}) (?:[ ,]{_NAME})? $
      | \b(?:NSW|VIC|QLD|WA|SA|TAS|ACT) [ ]\d{{4}}\b
      | \b[A-Z][\dSOIL][A-Z][ ]?\d[A-Z][\dSOIL]\b | \b[A-Z]\d[A-Z][ ]?[\dSOIL][A-Z8]\d\b     # Canada
      | \b[A-Z]{{1,2}}\d[A-Z\d]?[ ]?\d[A-Z]{{2}}\b | [ ][A-Z]{{1,2}}[\dIL]{{1,2}}[ ][\dSB][A-Z]{{2}}\b     # Britain
      | 〒""",
    re.VERBOSE,
)
_COUNTRIES = (
    "ARGENTINA|AUSTRALIA|AUSTRIA|OSTERREICH|BANGLADESH|BELGIUM|BELGIQUE|BELGIE|BRA[SZ]IL|BULGARIA|[CK]ANADA|CHILE"
    "|CHIN[AE]|COLOMBIA|COSTA RICA|CROATIA|CZECHIA|CZECH REPUBLIC|CESKA REPUBLIKA|DENMARK|DANMARK|ECUADOR|EGYPT|ENGLAND"
    "|ESTONIA|ETHIOPIA|FINLAND|SUOMI|FRANCE|FRANKREICH|FRANCIA|GERMANY|DEUTSCHLAND|ALLEMAGNE|ALEMANIA|GREECE|HONG KONG"
    "|HUNGARY|ICELAND|INDIA|INDONESIA|IRELAND|ISRAEL|ITALY|ITALIA|ITALIEN?|JAPAN|JAPON|KENYA|KOREA|LATVIA|LITHUANIA"
    "|LUXEMBOURG|MALAYSIA|MEXICO|MOROCCO|MAROC|NETHERLANDS|NEDERLAND|NIEDERLANDE|PAYS-BAS|NEW ZEALAND|NIGERIA|NORWAY"
    "|NORGE|PAKISTAN|PERU|PHILIPPINES|POLAND|POLSKA|PORTUGAL|ROMANIA|SAUDI ARABIA|SCOTLAND|SERBIA|SINGAPORE|SLOVAKIA"
    "|SLOVENIA|SOUTH AFRICA|SPAIN|ESPANA|ESPAGNE|SPANIEN|SRI LANKA|SWEDEN|SVERIGE|SWITZERLAND|SCHWEIZ|SUISSE|TAIWAN"
    r"|THAILAND|TUNISIA|TURKEY|TURKIYE|UKRAINE|EMIRATES|UAE|UNITED KINGDOM|UK|ROYAUME-UNI|UNITED STATES|U\.?S\.?A"
    "|OF AMERICA|ETATS-UNIS|ESTADOS UNIDOS|VIET ?NAM"
)
_COUNTRY = re.compile(rf"\b(?:{_COUNTRIES})(?: [A-Z]{{2}})?\W*$")
_SENTENCE_WORD = re.compile(
    r"\b(?:THE|OF|TO|BY|FOR|IN|ON|IS|ARE|BE|SHALL|WILL|ALL|ANY|THIS|THAT|WE|OUR|YOUR?|WITH|FROM|NOT|BEHALF|PAYABLE"
    r"|EST|SONT|PAR|POUR|NOUS|LES|DER|DIE|DAS|IST|SIND|WIR|FUR|BEI|POR|PARA|QUE|LOS|PER|CHE|SONO|HET|ZIJN|VOOR|JEST)\b"
)
_NOBODY = re.compile(
    r"\W*(?:SAME|SEE|AS (?:ABOVE|PER)|N/?A$|NONE$|TB[AC]$|TO (?:THE )?ORDER|TO BE"
    r"|IDEM|DITTO|MEME|VOIR|SIEHE|WIE|IGUAL)\b"
)
_ZERO = re.compile(r"(?<=\d\d)O\b|(?<=\d)O(?=O?\d)")
"""As a scan has it in many a postcode."""
_LONGEST_NAME, LONGEST_LINE = 9, 160


def is_firm(name: str) -> bool:
    """Whether it ends in a legal form that is nothing else, such as Ltd or GmbH."""
    return _FIRM.search(name[:LONGEST_LINE]) is not None and not is_only_form(name)


def is_only_form(text: str) -> bool:
    return len(text) < 20 and _ONLY_FORM.fullmatch(text) is not None


def firm_rank(name: str) -> int:
    """How surely it is a firm's name: 3 with a legal form, 2 with a short one such as AB, 1 with a word of trade."""
    return 3 if is_firm(name) else 2 if _MAYBE_FIRM.match(name) else 1 if _TRADE.search(name) else 0


def firm_end(line: str) -> int | None:
    """Where a name ends with its legal form, if more follows on its line."""
    if len(line) > LONGEST_LINE or is_firm(line):
        return None
    for found in _FORM_THEN_MORE.finditer(line, 2):
        name, rest = line[: found.start()], line[found.end() :].lstrip(" .")
        is_marked = rest.startswith(tuple(",;|·•*-"))
        shape = shape_of(rest.lstrip(" ,;"))
        if found["sure"] and (is_marked or shape):
            return found.end()
        has_street = shape & Shape.STREET or (shape & Shape.TOWN and re.search(r"[A-Z]{3} \d{1,3}\b", rest))
        if has_street and not any(map(str.isdigit, name)):
            return found.end()
    return None


def is_agent(name: str) -> bool:
    """Whether it is a broker's, a carrier's or a bank's, though a long word of it may be misread."""
    words = (word for word in name.split() if len(word) >= 7)
    return bool(_AGENT.search(name)) or any(
        Levenshtein.distance(word, known) <= len(known) // 4 for word in words for known in _AGENTS_WORDS
    )


def is_sentence(text: str) -> bool:
    return text.count(" ") >= _LONGEST_NAME + 3 or len(_SENTENCE_WORD.findall(text)) > 1


def could_be_name(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    is_worded = letters >= 2 and 2 * letters > len(text) and text.count(" ") < _LONGEST_NAME
    return is_worded and "@" not in text and ":" not in text and not (is_sentence(text) or _NOBODY.match(text))


def without_country(line: str) -> str:
    return _COUNTRY.sub("", line[:LONGEST_LINE])


@lru_cache(maxsize=1024)
def shape_of(line: str) -> Shape:
    if len(line) > LONGEST_LINE:
        return Shape.NONE
    line = _ZERO.sub("0", line)
    shape = Shape.COUNTRY if _COUNTRY.search(line) else Shape.NONE
    if not any(map(str.isdigit, line)):
        return shape | Shape.STREET if _STREET_ALONE.search(line) else shape
    if _STREET.search(line):
        shape |= Shape.STREET
        if _NUMBERED.fullmatch(line) and "," not in line:
            return shape  # its number is no postcode
    elif _NUMBERED.fullmatch(line):
        shape |= Shape.NUMBERED
    return shape | Shape.TOWN if _TOWN.search(line) else shape
