"""Reading the class axioms of an OBO or OWL file, whatever its syntax.

oxigraph reads RDF, and horned-owl the other syntaxes of OWL. Each is given the file's text and no
way to reach another, so no import is followed. horned-owl also reads RDF and OBO, but it drops
``AllDisjointClasses`` and the conditions on OBO's axioms without a word.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.parsers import expat

import nsr

SUFFIXES = (".obo", ".owl", ".rdf", ".owx", ".ofn", ".omn", ".ttl")

_PURL = "http://purl.obolibrary.org/obo/"
_OWL = "http://www.w3.org/2002/07/owl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_XML = "http://www.w3.org/XML/1998/namespace"
_BASE = "file:///"
THING, NOTHING = f"{_OWL}Thing", f"{_OWL}Nothing"
UNNAMED = "_:"
_LABELS = (f"{_RDFS}label", f"{_SKOS}prefLabel")
_ID, _ALT_ID, _DEPRECATED = f"{_OBO}id", f"{_OBO}hasAlternativeId", f"{_OWL}deprecated"
_ANNOTATIONS = {*_LABELS, _ID, _ALT_ID, _DEPRECATED}


class Axioms:
    """A class is its IRI or, if it has no name, a key that begins with ``UNNAMED``."""

    def __init__(self) -> None:
        self.subclasses: list[list[str]] = []
        self.equivalent: list[list[str]] = []
        self.disjoint: list[list[str]] = []
        self.expressions: dict[str, tuple[str, list[str]]] = {}
        """Each "and", "or" and "not", with its operands. Other unnamed classes are not read."""
        self.declared: set[str] = set()
        self.obsolete: set[str] = set()
        self.labels: dict[str, list[tuple[bool, int, str, str]]] = defaultdict(list)
        """The text of each comes last, after what ranks it. The least is the one to show."""
        self.ids: dict[str, set[str]] = defaultdict(set)
        self.alt_ids: dict[str, set[str]] = defaultdict(set)
        self.prefixes: dict[str, set[str]] = defaultdict(set)
        """What ``ex:`` or ``&ex;`` stands for. A file can define it more than once."""
        self.others = self.imports = 0
        self._keys = itertools.count()

    def unnamed(self, operator: str = "", *operands: str) -> str:
        key = f"{UNNAMED} {next(self._keys)}"
        if operator:
            self.expressions[key] = (operator, list(operands))
        return key

    def add_disjoint_union(self, whole: str, parts: list[str]) -> None:
        self.equivalent.append([whole, self.unnamed("or", *parts)])
        self.disjoint.append(parts)

    def annotate(self, subject: str, annotation: str, text: str, language: str = "") -> None:
        text = " ".join(text.split())
        if annotation in _LABELS and text:
            is_foreign = language.lower().partition("-")[0] not in ("", "en")
            self.labels[subject].append((is_foreign, _LABELS.index(annotation), language, text))
        elif annotation in (_ID, _ALT_ID) and text:
            (self.ids if annotation == _ID else self.alt_ids)[subject].add(text)
        elif annotation == _DEPRECATED and text.lower() in ("true", "1"):
            self.obsolete.add(subject)


# A file named .owl can be in any of these syntaxes, as Protégé saves them all under that name.
_SYNTAXES = {
    "ofn": re.compile(r"(?:Prefix|Ontology)\s*\("),
    "omn": re.compile(r"(?:Prefix|Ontology):"),
    "ttl": re.compile(r"(?i:@?(?:prefix|base)\s)|<\w+:[^\s>]*>\s+(?:a\s|<\w+:[^\s>]*>\s)"),
    "xml": re.compile(r"<"),
    "obo": re.compile(r"(?i:\[(?:Term|Typedef|Instance)\])|[\w-]+:"),
}
_COMMENTS = re.compile(r"(?:\s+|[#!].*)*+")
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_DEEPEST = 200


def read_axioms(path: Path) -> Axioms:
    try:
        import pyhornedowl  # noqa: F401
        import pyoxigraph  # noqa: F401
    except ImportError:
        message = f"{path} is an ontology; to read it, pip install '.[ontology]'"
        raise nsr.NsrError(message) from None
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise nsr.NsrError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise nsr.NsrError(f"{path} is not an ontology in UTF-8 text") from None
    start = skipped.end() if (skipped := _COMMENTS.match(text)) else 0
    syntax = next((name for name, opens in _SYNTAXES.items() if opens.match(text, start)), None)
    if syntax is None:
        raise nsr.NsrError(f"{path} is not an OBO or OWL ontology")
    axioms = Axioms()
    if syntax == "xml":
        syntax = _xml_syntax(path, text, axioms)
    if syntax == "obo":
        _Obo(path, text, axioms).read()
    elif syntax in ("rdf", "ttl"):
        _read_rdf(path, text, syntax, axioms)
    else:
        _read_owl(str(path), _plain_xml(text) if syntax == "owx" else text, syntax, axioms)
    return axioms


def _xml_syntax(path: Path, text: str, axioms: Axioms) -> str:
    """Check the XML first, since oxigraph takes a file that is cut short for a whole one."""
    parser, open_tags, root = expat.ParserCreate(namespace_separator=" "), [], ""

    def start(name: str, _: object) -> None:
        nonlocal root
        root = root or name.rpartition(" ")[2]
        open_tags.append(name)
        if root not in ("RDF", "Ontology"):
            raise nsr.NsrError(f"{path} is not an OWL ontology: it is <{nsr.shorten(root)}>")
        if len(open_tags) > _DEEPEST:
            raise nsr.NsrError(f"{path} nests more than {_DEEPEST} deep, which is the limit")

    prefixes = axioms.prefixes
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_tags.pop()
    parser.StartNamespaceDeclHandler = lambda name, iri: prefixes[f"{name or ''}:"].add(iri or "")
    parser.EntityDeclHandler = lambda name, _, iri, *__: prefixes[f"&{name};"].add(iri or "")
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise nsr.NsrError(f"{path}:{error.lineno}: not whole XML: {cause}") from None
    return "rdf" if root == "RDF" else "owx"


# OWL/XML, and the functional and Manchester syntaxes

_OPERATORS = {"ObjectIntersectionOf": "and", "ObjectUnionOf": "or", "ObjectComplementOf": "not"}
_NOT_LOGICAL = ("Declare", "Annotation", "SubAnnotation", "Ontology", "DocIRI")


def _read_owl(source: str, text: str, syntax: Any, axioms: Axioms) -> None:
    ontology, node = _parsed_owl(source, text, syntax), partial(_node, axioms)
    for annotated in ontology.get_components():
        each = annotated.component
        kind = type(each).__name__
        if kind == "AnnotationAssertion" and hasattr(value := each.ann.av, "literal"):
            language = getattr(value, "lang", "")
            axioms.annotate(str(each.subject), str(each.ann.ap.first), value.literal, language)
        elif kind == "DeclareClass":
            axioms.declared.add(node(each.first))
        elif kind == "SubClassOf":
            axioms.subclasses.append([node(each.sub), node(each.sup)])
        elif kind in ("EquivalentClasses", "DisjointClasses"):
            groups = axioms.disjoint if kind == "DisjointClasses" else axioms.equivalent
            groups.append(list(map(node, each.first)))
        elif kind == "DisjointUnion":
            axioms.add_disjoint_union(node(each.first), list(map(node, each.second)))
        elif kind == "Import":
            axioms.imports += 1
        elif not kind.startswith(_NOT_LOGICAL):
            axioms.others += 1
    for name, iri in dict(ontology.prefix_mapping).items():
        axioms.prefixes[f"{name}:"].add(iri)


def _plain_xml(text: str) -> str:
    """Expand the entities and relative IRIs of OWL/XML, which horned-owl does not."""
    root = ElementTree.fromstring(text)
    base = root.get(f"{{{_XML}}}base") or root.get("ontologyIRI") or _BASE

    def absolute(iri: str) -> str:
        if re.match(r"[A-Za-z][\w+.-]*:", iri):
            return iri
        return base.partition("#")[0] + iri if iri.startswith("#") else urljoin(base, iri)

    for element in root.iter():
        if "IRI" in element.attrib:
            element.set("IRI", absolute(element.attrib["IRI"]))
        elif element.tag == f"{{{_OWL}}}IRI":
            element.text = absolute((element.text or "").strip())
    return ElementTree.tostring(root, encoding="unicode")


def _node(axioms: Axioms, whole: Any) -> str:
    root: list[str] = []
    pending = [(whole, root)]
    for expression, siblings in pending:
        kind = type(expression).__name__
        siblings.append(key := str(expression.first) if kind == "Class" else axioms.unnamed())
        if operator := _OPERATORS.get(kind):
            axioms.expressions[key] = (operator, [])
            operands = [expression.first] if operator == "not" else expression.first
            pending += [(each, axioms.expressions[key][1]) for each in operands]
    return root[0]


def _parsed_owl(source: str, text: str, syntax: Any) -> Any:
    import pyhornedowl

    depth = 0  # horned-owl recurses, and would end the process.
    for token in re.findall(rf"{_QUOTED}|<[^<>\s]*+>|#.*|[][()]", text) if syntax != "owx" else ():
        depth += (token in "[(") - (token in "])")
        if depth > _DEEPEST:
            raise nsr.NsrError(f"{source} nests more than {_DEEPEST} deep, which is the limit")
    try:
        return pyhornedowl.open_ontology_from_string(text, syntax)
    except ValueError as error:
        dump = str(error)
    if place := re.search(r'line_col: \w+\(\((\d+), .*? line: "(.*?)", continued', dump, re.S):
        raise _invalid(source, place[1], place[2])
    cause = nsr.shorten(quoted[1] if (quoted := re.search(r'"(.+)"', dump)) else dump, 160)
    raise nsr.NsrError(f"{source} cannot be read as an ontology: {cause}")


def _invalid(source: object, number: object, line: str) -> nsr.NsrError:
    return nsr.NsrError(f"{source}:{number}: this is not valid in an ontology: {nsr.shorten(line)}")


# RDF/XML and Turtle

_TYPE, _FIRST, _REST, _NIL = (f"{_RDF}{name}" for name in ("type", "first", "rest", "nil"))
_TURTLE_PREFIX = re.compile(r"^[ \t]*@?prefix\s+([^\s:]*:)\s*<([^<>\s]*)>", re.I | re.M)
_RDF_OPERATORS = {
    f"{_OWL}intersectionOf": "and",
    f"{_OWL}unionOf": "or",
    f"{_OWL}complementOf": "not",
}
# The predicates and the types that make an axiom which is left out.
_OTHER_PREDICATES = {f"{_RDFS}{name}" for name in ("subPropertyOf", "domain", "range")} | {
    f"{_OWL}{name}"
    for name in (
        *("hasKey", "inverseOf", "propertyChainAxiom", "equivalentProperty"),
        *("propertyDisjointWith", "sameAs", "differentFrom"),
    )
}
_OTHER_TYPES = {
    *(f"{_OWL}{name}Property" for name in ("Functional", "InverseFunctional", "Transitive")),
    *(f"{_OWL}{name}Property" for name in ("Symmetric", "Asymmetric", "Reflexive", "Irreflexive")),
    *(f"{_OWL}{name}" for name in ("AllDifferent", "AllDisjointProperties")),
    f"{_OWL}NegativePropertyAssertion",
}


def _read_rdf(path: Path, text: str, syntax: str, axioms: Axioms) -> None:
    links = _triples(path, text, syntax, axioms)
    typed: dict[str, set[str]] = defaultdict(set)
    for subject, kind in links[_TYPE]:
        typed[kind].add(subject)
    members = partial(_members, axioms, dict(links[_FIRST]), dict(links[_REST]))
    axioms.subclasses += map(list, links[f"{_RDFS}subClassOf"])
    axioms.disjoint += map(list, links[f"{_OWL}disjointWith"])
    equivalent, datatypes = links[f"{_OWL}equivalentClass"], typed[f"{_RDFS}Datatype"]
    for predicate, operator in _RDF_OPERATORS.items():
        for subject, value in links[predicate]:
            operands = [value] if operator == "not" else members(value)
            if subject.startswith(UNNAMED):
                axioms.expressions[subject] = (operator, operands)
            else:  # As OWL 1 writes a definition.
                equivalent.append((subject, axioms.unnamed(operator, *operands)))
    axioms.equivalent += (list(pair) for pair in equivalent if datatypes.isdisjoint(pair))
    axioms.others += len(equivalent) - len(axioms.equivalent)
    for subject, value in links[f"{_OWL}disjointUnionOf"]:
        axioms.add_disjoint_union(subject, members(value))
    for subject, value in links[f"{_OWL}members"]:
        if subject in typed[f"{_OWL}AllDisjointClasses"]:
            axioms.disjoint.append(members(value))
    axioms.declared |= typed[f"{_OWL}Class"] | typed[f"{_RDFS}Class"]
    axioms.obsolete |= typed[f"{_OWL}DeprecatedClass"]

    axioms.imports = len(links[f"{_OWL}imports"])
    properties = typed[f"{_OWL}ObjectProperty"] | typed[f"{_OWL}DatatypeProperty"]
    subjects = (subject for each in _OTHER_PREDICATES | properties for subject, _ in links[each])
    axioms.others += sum(each not in typed[f"{_OWL}AnnotationProperty"] for each in subjects)
    axioms.others += sum(
        len(things)
        for kind, things in typed.items()
        if kind in _OTHER_TYPES or not kind.startswith((_OWL, _RDFS, _RDF))
    )


def _members(axioms: Axioms, first: dict[str, str], rest: dict[str, str], cell: str) -> list[str]:
    """A list that does not end may have more members than it shows."""
    found = {}
    while cell in first and cell not in found:
        found[cell], cell = first[cell], rest.get(cell, "")
    return [*found.values(), *([] if cell == _NIL else [axioms.unnamed()])]


def _triples(
    path: Path, text: str, syntax: str, axioms: Axioms
) -> dict[str, list[tuple[str, str]]]:
    """Take in the annotations, and give the subjects and objects of each other predicate."""
    import pyoxigraph as ox

    def node(term: Any) -> str:
        if isinstance(term, ox.NamedNode):
            return term.value
        return str(term) if isinstance(term, ox.BlankNode) else axioms.unnamed()

    links = defaultdict(list)
    form = ox.RdfFormat.TURTLE if syntax == "ttl" else ox.RdfFormat.RDF_XML
    try:
        for triple in (parser := ox.parse(text, form, base_iri=_BASE, lenient=True)):
            subject, predicate, value = node(triple.subject), triple.predicate.value, triple.object
            if predicate in _ANNOTATIONS and isinstance(value, ox.Literal):
                axioms.annotate(subject, predicate, value.value, value.language or "")
            else:
                links[predicate].append((subject, node(value)))
    except SyntaxError as error:
        raise nsr.NsrError(f"{path} is not valid RDF: {nsr.shorten(error.msg, 160)}") from None
    # oxigraph keeps only the last meaning of a prefix, and files that were joined have several.
    earlier = _TURTLE_PREFIX.findall(text) if syntax == "ttl" else []
    for prefix, iri in [*earlier, *((f"{name}:", iri) for name, iri in parser.prefixes.items())]:
        axioms.prefixes[prefix].add(iri)
    return links


# OBO 1.4

_OBO_PREFIXES = {
    "": _PURL,
    "owl": _OWL,
    "rdf": _RDF,
    "rdfs": _RDFS,
    "skos": _SKOS,
    "oboInOwl": _OBO,
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "xml": _XML,
    "dc": "http://purl.org/dc/elements/1.1/",
}
_LINE = re.compile(r"(?i)\[(term|typedef|instance)\]\s*(?:!.*)?|([\w-]+)\s*:\s*(.*)")
_QUALIFIER = re.compile(rf'([^\s={{}},]++)\s*+=\s*+(?:{_QUOTED}|[^,{{}}"]*+)[,\s]*+')
_END = re.compile(rf"(?:\{{\s*+(?:{_QUALIFIER.pattern})*+\}}\s*+)?(?:!|$)")
# Real names have braces that are not escaped, so only a whole block at the end is one.
_VALUE = re.compile(rf"(?:[^\\!{{]++|\\.?|(?!{_END.pattern})\{{)*+")
_WORD = re.compile(r"(?:[^\s\\{}]++|\\.)++")
_PROPERTY_VALUE = re.compile(rf"(\S+)\s+({_QUOTED})")
_CONDITION = {"gci_relation", "gci_filler"}
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
# The tags that are read. The rest bear on no premise, and real files often break the grammar there.
_VALUES = {
    **dict.fromkeys(("id", "alt_id", "is_a", "equivalent_to", "disjoint_from", "union_of"), _WORD),
    **dict.fromkeys(("is_obsolete", "is_metadata_tag"), re.compile("true|false", re.I)),
    "intersection_of": re.compile(rf"{_WORD.pattern}(?:\s+{_WORD.pattern})?"),
    "idspace": re.compile(rf"{_WORD.pattern}\s+{_WORD.pattern}.*"),
}
_TEXT_TAGS = {"name", "property_value", "relationship", "ontology", "import", "owl-axioms"}
# Outside a term's frame, these make an axiom which is left out.
_OTHER_TAGS = re.compile(
    r"is_a|\w+_of|disjoint_from|equivalent_to\w*|domain|range|transitive_over|holds_over_chain"
    r"|is_(?:transitive|a?symmetric|reflexive|(?:inverse_)?functional)|treat-xrefs-as-.*"
)


class _Clause(NamedTuple):
    text: str
    words: list[str]
    qualifiers: list[str]


_Frame = dict[str, list[_Clause]]


class _Obo:
    """Maps OBO to OWL, as section 5 of its specification does."""

    def __init__(self, path: Path, text: str, axioms: Axioms) -> None:
        self._path, self._axioms = path, axioms
        (_, _, self._header), *self._frames = _frames(path, text)
        spaces = {each.words[0]: each.words[1] for each in self._header["idspace"]}
        self._prefixes = _OBO_PREFIXES | spaces
        name = next((each.words[0] for each in self._header["ontology"]), "TEMP")
        self._ontology = name if ":" in name else _PURL + name
        self._terms: dict[str, _Frame] = {}
        self._owners: dict[str, set[str]] = defaultdict(set)
        """The terms that have an IRI as their ``alt_id``."""

    def read(self) -> None:
        axioms = self._axioms
        metadata = {name for _, name, frame in self._frames if _is_true(frame, "is_metadata_tag")}
        for kind, name, frame in self._frames:
            iri = self._iri(name)
            if _is_true(frame, "is_obsolete"):
                axioms.obsolete.add(iri)
            if kind == "term":
                self._add_frame(iri, name, frame)
                axioms.others += sum(x.words[0] not in metadata for x in frame["relationship"])
            elif name not in metadata:
                axioms.others += _other_clauses(frame)
        for iri, frame in self._terms.items():
            self._add_axioms(iri, frame)
        axioms.imports += len(self._header["import"])
        axioms.others += _other_clauses(self._header)
        if self._header["owl-axioms"]:
            _read_owl(f"{self._path}, owl-axioms", self._owl_axioms(), "ofn", axioms)
        for prefix, meaning in self._prefixes.items():
            axioms.prefixes[f"{prefix}:"].add(meaning)

    def _add_frame(self, iri: str, name: str, frame: _Frame) -> None:
        """Frames with one id are one frame."""
        self._axioms.declared.add(iri)
        self._axioms.ids[iri].add(name)
        if (whole := self._terms.setdefault(iri, frame)) is not frame:
            for tag, clauses in frame.items():
                whole[tag] += clauses
        for each in frame.get("alt_id", ()):
            self._axioms.alt_ids[iri].add(each.words[0])
            self._owners[self._iri(each.words[0])].add(iri)
        for each in frame.get("name", ()):
            self._axioms.annotate(iri, _LABELS[0], _unescaped(_before_end(each.text)))
        for each in frame.get("property_value", ()):
            if parts := _PROPERTY_VALUE.match(each.text):
                self._axioms.annotate(iri, self._iri(parts[1]), _unescaped(parts[2][1:-1]))

    def _add_axioms(self, iri: str, frame: _Frame) -> None:
        axioms = self._axioms
        for groups, tag in (
            (axioms.subclasses, "is_a"),
            (axioms.equivalent, "equivalent_to"),
            (axioms.disjoint, "disjoint_from"),
        ):
            for each in frame.get(tag, ()):
                groups.append([self._subject(iri, each), self._object(each)])
        for operator, tag in (("and", "intersection_of"), ("or", "union_of")):
            if clauses := frame.get(tag):
                parts = sorted(set(map(self._object, clauses)))
                # The format asks for two at least, so one alone is only part of a definition.
                whole = axioms.unnamed(operator, *parts, *([] if parts[1:] else [axioms.unnamed()]))
                axioms.equivalent.append([self._subject(iri, *clauses), whole])

    def _subject(self, iri: str, *clauses: _Clause) -> str:
        """With both qualifiers, a clause is about only those members that meet a condition."""
        given = {name for each in clauses for name in each.qualifiers if name in _CONDITION}
        if given == _CONDITION:
            return self._axioms.unnamed("and", iri, self._axioms.unnamed())
        return self._axioms.unnamed() if given else iri

    def _object(self, clause: _Clause) -> str:
        """An ``alt_id`` stands for its term, unless it has a frame of its own."""
        if clause.words[1:]:
            return self._axioms.unnamed()
        iri = self._iri(clause.words[0])
        if iri not in self._terms and len(self._owners.get(iri, ())) == 1:
            return min(self._owners[iri])
        self._axioms.ids[iri].add(clause.words[0])
        return iri

    def _iri(self, name: str) -> str:
        """Ids that are not canonical get the IRIs that the OWL API writes into ``owl-axioms``."""
        prefix, colon, local = name.partition(":")
        if not colon:
            return f"{self._ontology}#{name}"
        if prefix in self._prefixes:
            return self._prefixes[prefix] + local
        if local.startswith("//") or prefix == "urn":
            return name
        return f"{_PURL}{prefix}{'#_' if '_' in local else '_'}{local}"

    def _owl_axioms(self) -> str:
        """The specification has bare axioms here, and the OWL API writes a whole document."""
        text = "\n".join(_unescaped(each.text) for each in self._header["owl-axioms"])
        text = re.sub(rf"({_QUOTED}|<[^<>\s]*+>)|[!#].*", r"\1", text)
        if not _SYNTAXES["ofn"].match(text.lstrip()):
            text = f"Ontology({text})"
        used = self._prefixes.keys() & re.findall(r"[\s(^]([\w.-]*+):", text)
        return "".join(f"Prefix({name}:=<{self._prefixes[name]}>)" for name in sorted(used)) + text


def _frames(path: Path, text: str) -> Iterator[tuple[str, str, _Frame]]:
    """Give the kind, id and clauses of each, with the header first."""
    kind, start = "header", 0
    frame: _Frame = defaultdict(list)
    for number, line in enumerate(map(str.strip, [*text.split("\n"), "[Term]"]), 1):
        if not line or line[0] in "!#":
            continue
        if not (parts := _LINE.fullmatch(line)):
            raise _invalid(path, number, line)
        if parts[1]:
            if start and not frame["id"]:
                raise nsr.NsrError(f"{path}:{start}: this frame has no id")
            yield kind, frame["id"][0].words[0] if start else "", frame
            kind, start, frame = parts[1].lower(), number, defaultdict(list)
        elif (tag := parts[2].lower()) == "id" and (frame["id"] or not start):
            raise nsr.NsrError(f"{path}:{number}: this id needs a line such as [Term] before it")
        elif tag in _VALUES:
            own = _before_end(parts[3])
            if not _VALUES[tag].fullmatch(own.strip()):
                raise _invalid(path, number, line)
            qualifiers = (
                _QUALIFIER.findall(end[0]) if (end := _END.match(parts[3], len(own))) else []
            )
            frame[tag].append(_Clause(own, list(map(_unescaped, _WORD.findall(own))), qualifiers))
        elif tag in _TEXT_TAGS or _OTHER_TAGS.fullmatch(tag):
            frame[tag].append(_Clause(parts[3], parts[3].split()[:1] or [""], []))


def _before_end(value: str) -> str:
    """Give a value without its qualifiers and its comment."""
    return found[0] if (found := _VALUE.match(value)) else value


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda x: _ESCAPES.get(x[1], x[1]), text) if "\\" in text else text


def _is_true(frame: _Frame, tag: str) -> bool:
    return any(each.words[0].lower() == "true" for each in frame.get(tag, ()))


def _other_clauses(frame: _Frame) -> int:
    tags = filter(_OTHER_TAGS.fullmatch, frame)
    return sum(each.words[0] != "false" for tag in tags for each in frame[tag])
