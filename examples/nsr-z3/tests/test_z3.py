import nsr

SMALL = {"syllogism.terms": 15, "syllogism.trees": 3}


def test_it_conforms():
    nsr.check_plugin("z3", options=SMALL).raise_for_failures()


def test_it_is_right_on_redundant_bases():
    for hypotheses in ("valid", "invalid"):
        options = SMALL | {"syllogism.redundant": 4, "syllogism.hypotheses": hypotheses}
        pipeline = nsr.compose("syllogism", solver="z3", options=options)
        assert nsr.Summary(pipeline.solve(pipeline.generate(40))).accuracy == 1


def test_a_large_base_is_refused():
    pipeline = nsr.compose("syllogism", solver="z3", options={"z3.premises": 1})
    assert pipeline.solve("Aab, Abc |- Aac")[0].status == "unsupported"
