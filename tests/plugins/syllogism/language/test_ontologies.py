import itertools
import random
import socket
import sys

import pytest

import nsr

PURL = "http://purl.obolibrary.org/obo/"
OBO = """format-version: 1.2

[Term]
id: Z:1
name: dog
alt_id: Z:9
xref: not a valid xref
is_a: Z:2 ! mammal
is_a: Z:3 {gci_relation="part_of", gci_filler="Z:4"}
relationship: part_of Z:3

[Term]
id: Z:2
name: mammal
disjoint_from: Z:3

[Term]
id: Z:3
name: reptile

[Term]
id: Z:4
name: hound
equivalent_to: Z:1

[Term]
id: Z:5
name: cur
is_a: Z:1
is_obsolete: true"""
LABELS = {1: "dog", 2: "mammal", 3: "reptile", 4: "hound", 5: "cur"}
FUNCTIONAL = f"""Prefix(:=<{PURL}>) Prefix(rdfs:=<http://www.w3.org/2000/01/rdf-schema#>)
Prefix(owl:=<http://www.w3.org/2002/07/owl#>)
Ontology(<urn:zoo> SubClassOf(:Z_1 :Z_2) DisjointClasses(:Z_2 :Z_3) EquivalentClasses(:Z_4 :Z_1)
SubClassOf(:Z_1 ObjectSomeValuesFrom(:part :Z_3)) SubClassOf(:Z_5 :Z_1) SubClassOf(:Z_2 owl:Thing)
AnnotationAssertion(owl:deprecated :Z_5 "true") AnnotationAssertion(rdfs:label :Z_1 "chien"@fr)
{" ".join(f'AnnotationAssertion(rdfs:label :Z_{n} "{x}"@en)' for n, x in LABELS.items())})"""
PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
}
MANY = " ".join(f":c{n}" for n in range(3000))
LINKS = {1: ("rdfs:subClassOf", 2), 2: ("owl:disjointWith", 3), 4: ("owl:equivalentClass", 1)}


def rdf_xml(more=""):
    links = {n: f'<{tag} rdf:resource="{PURL}Z_{to}"/>' for n, (tag, to) in LINKS.items()}
    classes = "".join(
        f'<owl:Class rdf:about="{PURL}Z_{n}"><rdfs:label>{x}</rdfs:label>{links.get(n, "")}'
        "</owl:Class>"
        for n, x in LABELS.items()
    )
    spaces = " ".join(f'xmlns:{name}="{iri}"' for name, iri in PREFIXES.items())
    return f'<?xml version="1.0"?>\n<rdf:RDF {spaces}>{more}{classes}</rdf:RDF>'


def turtle(more=""):
    lines = [f"@prefix {name}: <{iri}> ." for name, iri in {**PREFIXES, "": PURL}.items()]
    lines += [f':Z_{n} a owl:Class ; rdfs:label "{label}" .' for n, label in LABELS.items()]
    return "\n".join([*lines, more, *(f":Z_{n} {tag} :Z_{to} ." for n, (tag, to) in LINKS.items())])


def obo(*terms):
    """Each term is its name and further lines. Ids count from 1."""
    return "".join(f"[Term]\nid: Z:{n}\nname: {text}\n\n" for n, text in enumerate(terms, 1))


FILES = {
    "zoo.obo": OBO,
    "windows.OBO": "\ufeff" + OBO.replace("\n", "\r\n"),
    "xml.owl": rdf_xml(),
    "functional.owl": FUNCTIONAL,
    "zoo.ttl": turtle(),
    "turtle.owl": "# A comment\n" + turtle(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_syntax_gives_the_same_premises(write, name):
    query = nsr.compose("syllogism", kb=write(name, FILES[name])).parser.parse("A(Z:1, Z:2)")
    assert [each.notation for each in query.premises] == [
        "A(dog (Z:1), mammal (Z:2))",
        "A(dog (Z:1), hound (Z:4))",
        "A(hound (Z:4), dog (Z:1))",
        "E(mammal (Z:2), reptile (Z:3))",
    ]


def test_what_is_left_out_is_counted_in_one_line(cli, write):
    result = cli("solve", "--task", "syllogism", "--kb", write("zoo.obo", OBO), "A(Z:1, Z:2)")
    assert result.stdout.splitlines()[1] == "  [1] All dog (Z:1) are mammal (Z:2)  (zoo.obo)"
    assert result.stderr.splitlines()[0] == (
        "zoo.obo: read 4 premises; left out 1 obsolete term, 3 other axioms; "
        "'does not follow' holds only for what was read"
    )


def test_rdf_with_a_list_of_disjoint_classes_and_undeclared_names(write):
    more = """[] a owl:AllDisjointClasses ; owl:members (:Z_2 :Z_6 :Z_7) .
    :Z_8 owl:equivalentClass :Z_7 ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ] .
    :p a owl:ObjectProperty, owl:TransitiveProperty ; rdfs:domain :Z_1 .
    :rex a :Z_1 ; :p :max ."""
    kb = write("a.ttl", turtle(more))
    assert nsr.compose("syllogism", kb=kb).solve("E(dog, Z:8)")[0].answer["follows"]
    assert nsr.inspect("syllogism", kb).details["left_out"]["other_axioms"] == 5


@pytest.mark.parametrize(
    "text",
    [
        "Prefix: : <urn:z#>\nOntology: <urn:z>\nClass: Cat\n SubClassOf: Pet\n",
        f'<Ontology xmlns="{PREFIXES["owl"]}"><SubClassOf><Class IRI="urn:z#Cat"/>'
        '<Class IRI="urn:z#Pet"/></SubClassOf></Ontology>',
        rdf_xml(
            '<owl:Class rdf:ID="Cat"><rdfs:subClassOf rdf:resource="&z;Pet"/></owl:Class>'
        ).replace("\n", '<!DOCTYPE rdf:RDF [<!ENTITY z "urn:z#">]>'),
    ],
    ids=["manchester", "owl-xml", "entities"],
)
def test_a_class_with_no_label_goes_by_the_end_of_its_iri(write, text):
    pipeline = nsr.compose("syllogism", kb=write("a.owl", text))
    assert pipeline.solve("All cats are pets")[0].details["cited"][0]["text"] == "All Cat are Pet"


def test_a_class_is_named_by_label_plural_id_former_id_or_iri(write):
    pipeline = nsr.compose("syllogism", kb=write("zoo.obo", OBO))
    names = ["dog", "dogs", "Z:1", "Z_1", "Z:9", "dog (Z:1)", f'"{PURL}Z_1"']
    records = pipeline.solve([f"No {name} are reptiles" for name in names], trace=True)
    assert [(r.answer["premises"], r.marks) for r in records] == [([1, 4], ())] * len(names)
    assert "cur (Z:5) is obsolete" in pipeline.solve("All curs are dogs")[0].reason


def test_two_names_are_never_merged(write):
    terms = ("CO\nis_a: Z:5", "Co", "ammonia\nis_a: Z:5", "ammonium", "gas", "cell", "cells")
    more = ("non-gas\nis_a: Z:5", "mole\nis_a: Z:6", "mole", "NO\nis_a: Z:5")
    pipeline = nsr.compose("syllogism", kb=write("a.obo", obo(*terms, *more)))
    texts = [f"A({name}, gas)" for name in ("CO", "Co", "ammonia", "ammonium", "non-gas", "No")]
    records = pipeline.solve([*texts, "A(Z:9, cells)", "A(mole, cell)"])
    assert [each.answer["follows"] for each in records[:-1]] == [1, 0, 1, 0, 1, 0, 0]
    assert "could be mole (Z:10) or mole (Z:9); give the id" in records[-1].reason


def test_a_class_that_cannot_have_members_is_proved_so_and_left_out(write, caplog):
    terms = ("bird\ndisjoint_from: Z:2", "mammal", "bat\nis_a: Z:1\nis_a: Z:2")
    kb = write("a.obo", obo(*terms, "vampire\nis_a: Z:3", "owl\nis_a: Z:1"))
    owls, bats = nsr.compose("syllogism", kb=kb).solve(["No owls are mammals", "A(bat, bird)"])
    proof = [
        "All bat (Z:3) are bird (Z:1)",
        "No bird (Z:1) are mammal (Z:2)",
        "All bat (Z:3) are mammal (Z:2)",
    ]
    assert owls.answer["follows"]
    for text in (bats.reason, caplog.text):
        assert f"bat (Z:3) cannot have members, and is left out: {'; '.join(proof)}" in text
    inspection = nsr.inspect("syllogism", kb)
    assert inspection.usable
    bat, vampire = inspection.details["empty_classes"]
    assert (bat["proof"], vampire["term"]) == (proof, "vampire (Z:4)")


@pytest.mark.parametrize("syntax", ["obo", "xml", "ttl", "ofn"])
def test_an_import_is_counted_and_never_followed(write, syntax):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/more.owl"
        header = (
            f'<owl:Ontology rdf:about="urn:zoo"><owl:imports rdf:resource="{url}"/></owl:Ontology>'
        )
        text = {
            "obo": OBO.replace("\n", f"\nimport: {url}\n", 1),
            "xml": rdf_xml(header).replace("\n", f'\n<!DOCTYPE rdf:RDF SYSTEM "{url}">\n', 1),
            "ttl": turtle(f"<urn:zoo> a owl:Ontology ; owl:imports <{url}> ."),
            "ofn": FUNCTIONAL.replace("<urn:zoo>", f"<urn:zoo> Import(<{url}>)"),
        }[syntax]
        assert nsr.inspect("syllogism", write("a.owl", text)).details["left_out"]["imports"] == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("All dogs are mammals\n" * 50, "is not an OBO or OWL ontology"),
        ("", "is not an OBO or OWL ontology"),
        (b"\x1f\x8b\x08\xff", "not an ontology in UTF-8"),
        ("<html><body>404</body></html>", "it is <html>"),
        (rdf_xml()[:-10], "a.owl:2: not whole XML"),
        (OBO.replace("is_a: Z:2", "is_a Z:2"), "a.owl:8: this is not valid"),
        (turtle(":a :b"), "is not valid RDF"),
        (obo("dog"), "has no subclass"),
        (obo("dog\nis_a: Z:2 Z:3"), "a.owl:4: this is not valid"),
        (obo('dog\ndisjoint_from: Z:2 {gci_relation="p"'), "a.owl:4: this is not valid"),
        (obo("dog\nis_obsolete: yes"), "a.owl:4: this is not valid"),
        (obo("dog\nid: Z:2\nis_a: Z:3"), "a.owl:4: this id needs a line such as [Term]"),
        ("[Term]\nname: dog\nis_a: Z:2", "a.owl:1: this frame has no id"),
        ("owl-axioms: SubClassOf(:Z_1)\n" + obo("dog"), "a.owl, owl-axioms:1: this is not valid"),
        ("owl-axioms: " + "ObjectComplementOf(" * 300, "nests more than 200 deep"),
        (turtle(":Z_1 rdfs:subClassOf _:x . _:x owl:complementOf _:x ."), "inside itself"),
        (turtle(f":Z_1 owl:disjointUnionOf ({MANY}) ."), "more than 1,000,000 premises"),
        (turtle(f"[owl:unionOf ({MANY})] owl:disjointWith [owl:unionOf ({MANY})] ."), "cases"),
        ("Ontology(" + "ObjectComplementOf(" * 300, "nests more than 200 deep"),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_gets_one_short_message(write, content, message):
    with pytest.raises(nsr.NsrError) as caught:
        nsr.compose("syllogism", kb=write("a.owl", content))
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_library_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyhornedowl", None)
    with pytest.raises(nsr.NsrError, match=r"\.\[ontology\]"):
        nsr.compose("syllogism", kb=write("zoo.obo", OBO))


def premises(kb):
    """Give each as its quantifier and two labels, such as "A dog mammal"."""
    query = nsr.compose("syllogism", kb=kb).parser.parse("A(x, y)")
    return [" ".join(part.partition(" (")[0] for part in each) for each in query.premises]


def verdicts(kb, *questions):
    records = nsr.compose("syllogism", kb=kb).solve(list(questions))
    return [each.answer["follows"] if each.answer else each.reason for each in records]


GCI = '{gci_relation="part_of", gci_filler="Z:4"}'


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"disjoint_from: Z:2 {GCI}", []),
        (f"equivalent_to: Z:2 {GCI} ! b", ["A b a"]),  # Every b is an a that meets the condition.
        ("equivalent_to: Z:2 {gci_relation=part_of}", []),
        ('is_a: Z:2 {note="a } and a !", gci_filler="Z:4", gci_relation="p"}', []),
        (f'is_a: Z:2 {{source="gci_relation=p, gci_filler=q"}} ! {GCI}', ["A a b"]),
        ("intersection_of: Z:2\nintersection_of: part_of Z:3", ["A a b"]),
        (f"intersection_of: Z:2 {GCI}\nintersection_of: Z:3", []),
        ("intersection_of: Z:2", ["A a b"]),
        ("intersection_of: Z:2\n[Term]\nid: Z:1\nintersection_of: Z:3", ["A a b", "A a c"]),
        ("union_of: Z:2\nunion_of: Z:3", ["A b a", "A c a"]),
        ("union_of: Z:2", ["A b a"]),
        ("is_a: owl:Thing\n[Typedef]\nid: p\nis_a: q\ndisjoint_from: r", []),
        ("alt_id: Z:9\n[Term]\nid: Z:2\nis_a: Z:9", ["A b a"]),
        ("alt_id: Z:2\n[Term]\nid: Z:3\nis_a: Z:2", ["A c b"]),
        ("  Is_a:Z:2!b\n! is_a: Z:3", ["A a b"]),
    ],
)
def test_obo_clauses_mean_what_the_specification_says(write, lines, expected):
    kb = write("a.obo", obo(f"a\n{lines}", "b", "c", "d\ndisjoint_from: Z:5", "e"))
    assert premises(kb) == [*expected, "E d e"]


@pytest.mark.parametrize(
    "header",
    [
        "owl-axioms: DisjointClasses(:Z_1 ! the first\nowl-axioms: :Z_2)",
        rf"owl-axioms: Prefix(:=<{PURL}Z_>)\n\nOntology(\nDisjointClasses(:1 :2)\n"
        r"AnnotationAssertion(rdfs:comment :1 \"( # !\"^^xsd:string)\n)",
        "idspace: Z http://example.org/#\nowl-axioms: DisjointClasses(Z:1 <http://example.org/#2>)",
    ],
)
def test_the_owl_axioms_header_is_read(write, header):
    assert premises(write("a.obo", f"{header}\n{obo('a', 'b')}")) == ["E a b"]


@pytest.mark.parametrize(
    ("triples", "expected"),
    [
        (":a owl:intersectionOf (:b :c) .", ["A a b", "A a c"]),
        (":a rdfs:subClassOf [owl:unionOf (:b :c)] .", []),
        ("[owl:intersectionOf (:b :c)] rdfs:subClassOf :a .", []),
        ("[owl:intersectionOf (:b :c)] owl:equivalentClass owl:Nothing .", ["E b c"]),
        (":a owl:equivalentClass [owl:complementOf :b] .", ["E a b"]),
        ("[owl:complementOf :b] rdfs:subClassOf :a .", []),
        (":a owl:disjointUnionOf (:b :c) .", ["A b a", "A c a", "E b c"]),
        (":a owl:equivalentClass [owl:intersectionOf [rdf:first :b]] .", ["A a b"]),
        (":a owl:equivalentClass [owl:unionOf _:x] . _:x rdf:first :b ; rdf:rest _:x .", ["A b a"]),
        (":a a rdfs:Datatype ; owl:equivalentClass [owl:unionOf (:b :c)] .", []),
        ("[a owl:AllDisjointProperties ; owl:members (:a :b)] .", []),
        (":a rdfs:subClassOf " + "[owl:complementOf " * 3001 + ":b" + "]" * 3001 + ".", ["E a b"]),
    ],
    ids=itertools.count(),
)
def test_rdf_expressions_mean_what_the_specification_says(write, triples, expected):
    found = premises(write("a.ttl", turtle(triples)))
    assert [each for each in found if len(each) == 5] == expected


CLASSES = "abcde"
OPERATORS = {"and": "IntersectionOf", "or": "UnionOf", "not": "ComplementOf"}


def expression(rng, depth):
    """A name, or an operator with its operands. "some" is a restriction."""
    if not depth or rng.random() < 0.45:
        return rng.choice([*CLASSES * 3, "some", "Thing", "Nothing"])
    operator = rng.choice(list(OPERATORS))
    return (operator, *(expression(rng, depth - 1) for _ in range(1 if operator == "not" else 2)))


def holds(x, member):
    if isinstance(x, str):
        return x == "Thing" or x in member
    values = [holds(each, member) for each in x[1:]]
    return {
        "and": all(values),
        "or": any(values),
        "not": not values[0],
        "SubClassOf": values[0] <= values[-1],
        "EquivalentClasses": len(set(values)) == 1,
        "DisjointClasses": sum(values) < 2,
        "DisjointUnion": sum(values[1:]) == values[0],
    }[x[0]]


def iri(name):
    return (PREFIXES["owl"] if name in ("Thing", "Nothing") else "urn:z#") + name


def as_owl(x, xml):
    def tag(name, inner):
        return f"<{name}>{inner}</{name}>" if xml else f"{name}({inner})"

    if x == "some":
        relation = '<ObjectProperty IRI="urn:p"/>' if xml else "<urn:p> "
        return tag("ObjectSomeValuesFrom", relation + as_owl("a", xml))
    if isinstance(x, str):
        return f'<Class IRI="{iri(x)}"/>' if xml else f"<{iri(x)}>"
    name = f"Object{OPERATORS[x[0]]}" if x[0] in OPERATORS else x[0]
    return tag(name, " ".join(as_owl(each, xml) for each in x[1:]))


def as_turtle(x):
    if x == "some":
        return "[a owl:Restriction ; owl:onProperty <urn:p> ; owl:someValuesFrom <urn:z#a>]"
    if isinstance(x, str):
        return f"<{iri(x)}>"
    first, *others = parts = list(map(as_turtle, x[1:]))
    return {
        "and": f"[owl:intersectionOf ({' '.join(parts)})]",
        "or": f"[owl:unionOf ({' '.join(parts)})]",
        "not": f"[owl:complementOf {first}]",
        "SubClassOf": f"{first} rdfs:subClassOf {parts[-1]} .",
        "EquivalentClasses": f"{first} owl:equivalentClass {', '.join(others)} .",
        "DisjointClasses": f"[] a owl:AllDisjointClasses ; owl:members ({' '.join(parts)}) .",
        "DisjointUnion": f"{first} owl:disjointUnionOf ({' '.join(others)}) .",
    }[x[0]]


@pytest.mark.parametrize("seed", range(16))
def test_random_axioms_give_only_true_premises_in_every_syntax(write, seed):
    ox, rng = pytest.importorskip("pyoxigraph"), random.Random(seed)
    axioms = []
    for kind in rng.choices(["SubClassOf", "EquivalentClasses", "DisjointClasses"], k=2):
        size = 2 if kind == "SubClassOf" else rng.choice([2, 2, 3])
        axioms.append((kind, *(expression(rng, 2) for _ in range(size))))
    if rng.random() < 0.3:
        axioms[0] = ("DisjointUnion", *rng.sample(CLASSES, 2), expression(rng, 1))
    written = [*axioms, ("SubClassOf", "y", "z")]
    ttl = f"@prefix owl: <{PREFIXES['owl']}> . @prefix rdfs: <{PREFIXES['rdfs']}> .\n"
    ttl += "\n".join(map(as_turtle, written))
    xml = "".join(as_owl(x, True) for x in written)
    texts = [
        ttl,
        ox.serialize(ox.parse(ttl, ox.RdfFormat.TURTLE), format=ox.RdfFormat.RDF_XML),
        f"Ontology({' '.join(as_owl(x, False) for x in written)})",
        f'<Ontology xmlns="{PREFIXES["owl"]}">{xml}</Ontology>',
    ]
    files = [write(f"{n}.owl", text) for n, text in enumerate(texts)]
    found, *others = map(premises, files)
    assert others == [found] * 3

    atoms = [*CLASSES, "some"]
    members = (set(itertools.compress(atoms, x)) for x in itertools.product((0, 1), repeat=6))
    possible = [each for each in members if all(holds(x, each) for x in axioms)]
    for quantifier, subject, predicate in map(str.split, found):
        assert all((predicate in x) == (quantifier == "A") for x in possible if subject in x)
    for each in nsr.inspect("syllogism", files[0]).details["empty_classes"]:
        assert not any(each["term"] in x for x in possible)


def test_owl_xml_with_entities_and_relative_iris(write):
    text = f"""<!DOCTYPE Ontology [<!ENTITY z "http://example.org/z#">]>
    <Ontology xmlns="{PREFIXES["owl"]}" xml:base="http://example.org/z">
    <Prefix name="" IRI="http://example.org/other#"/>
    <SubClassOf><Class IRI="#a"/><Class IRI="&z;b"/></SubClassOf>
    <SubClassOf><Class IRI="z#b"/><Class abbreviatedIRI=":c"/></SubClassOf>
    <AnnotationAssertion><AnnotationProperty IRI="{PREFIXES["rdfs"]}label"/>
    <IRI>#b</IRI><Literal xml:lang="en">R&amp;D</Literal></AnnotationAssertion></Ontology>"""
    assert premises(write("a.owl", text)) == ["A a R&D", "A R&D c"]


def test_a_group_of_equivalent_classes_is_the_same_however_it_is_cut_up(write):
    texts = [
        "Ontology(EquivalentClasses(<urn:z#c> <urn:z#b> <urn:z#a>))",
        "[Term]\nid: c\nequivalent_to: b\n[Term]\nid: b\nequivalent_to: a",
    ]
    for n, text in enumerate(texts):
        assert premises(write(f"{n}.owl", text)) == ["A a b", "A a c", "A b a", "A c a"]


@pytest.mark.parametrize(
    "name", ["Z:1", "Y:1", "Y:a_b", "A_B:x.1-2", "plain", "http://example.org/a#b", "urn:x:1"]
)
def test_an_obo_id_works_as_it_is_written(write, name):
    text = f"idspace: Z http://example.org/z/\n[Term]\nid: {name}\nname: dog\nis_a: Z:2"
    assert verdicts(write("a.obo", text), f"A({name}, Z:2)", f"A(Z:2, {name})") == [True, False]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "@prefix : <urn:a#> . @prefix ex: <urn:b#> .\n"
            f":Cat <{PREFIXES['rdfs']}subClassOf> ex:Cat .\n@prefix : <urn:c#> .",
            [":Cat", "ex:Cat", "<urn:a#Cat>", "<urn:b#Cat>"],
        ),
        (
            "Prefix(:=<urn:a#>) Prefix(ex:=<urn:b#>) Ontology(SubClassOf(:Cat ex:Cat))",
            [":Cat", "ex:Cat"],
        ),
        (
            rdf_xml(
                '<owl:Class rdf:about="#Cat"><rdfs:subClassOf rdf:resource="&z;Cat"/></owl:Class>'
            ).replace("\n", '<!DOCTYPE rdf:RDF [<!ENTITY z "urn:z/">]>'),
            ["#Cat", '"&z;Cat"'],
        ),
    ],
    ids=["turtle", "functional", "xml"],
)
def test_an_owl_id_works_as_it_is_written(write, text, names):
    kb = write("a.owl", text)
    for low, high in zip(names[::2], names[1::2], strict=True):
        assert verdicts(kb, f"A({low}, {high})", f"A({high}, {low})") == [True, False]
    assert "give the id" in verdicts(kb, "A(Cat, pet)")[0]


def test_a_live_id_beats_a_former_one_and_a_shared_former_one_is_refused(write):
    kb = write("a.obo", obo("a\nis_a: Z:3", "b\nalt_id: Z:1\nalt_id: Z:9", "c\nalt_id: Z:9"))
    assert verdicts(kb, "A(Z:1, Z:3)", "A(Z:2, Z:3)") == [True, False]
    assert "could be b (Z:2) or c (Z:3)" in verdicts(kb, "A(Z:9, Z:3)")[0]


def test_every_label_names_its_class(write):
    more = """:Z_1 rdfs:label "pooch", "Hund"@de .
    :Z_2 <http://www.w3.org/2004/02/skos/core#prefLabel> "beast" ."""
    questions = ["All pooches are beasts", "A(Hund, mammal)", "A(beast, pooch)"]
    assert verdicts(write("a.ttl", turtle(more)), *questions) == [True, True, False]
    text = obo(
        'dog\nname: pooch ! a comment\nname: Hund {lang="de"}\nis_a: Z:2',
        'mammal\nproperty_value: skos:prefLabel "beast" xsd:string',
    )
    assert verdicts(write("a.obo", text), *questions) == [True, True, False]


def test_braces_and_escapes_stay_in_a_name(write):
    kb = write("a.obo", obo("N-{2-yl}amine\nis_a: Z:2", r"bang\! {x}"))
    assert premises(kb) == ["A N-{2-yl}amine bang! {x}"]


@pytest.mark.parametrize(
    ("terms", "word"),
    [
        (("CO", "Co"), "co"),
        (("Pole", "pole"), "poles"),
        (("axe", "axis"), "axes"),
        (("mole", "spy\nname: mole"), "mole"),
        (("mole", "mole\nis_a: owl:Nothing"), "mole"),
        (("bank\n[Term]\nid: bank\nname: shore",), "bank"),
        (("bank\n[Term]\nid: bank",), "bank"),
    ],
)
def test_a_word_that_fits_two_classes_asks_for_the_id(write, terms, word):
    kb = write("a.obo", obo(*terms, "item\nis_a: Z:1"))
    assert "give the id" in verdicts(kb, f"A({word}, item)")[0]


def test_an_obsolete_class_does_not_take_a_label_from_a_live_one(write):
    kb = write("a.obo", obo("mole\nis_obsolete: true", "mole\nis_a: Z:3", "animal"))
    assert verdicts(kb, "A(mole, animal)", "All moles are animals") == [True, True]
