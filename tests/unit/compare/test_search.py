from collections import Counter

from hypothesis import given, settings, strategies as st

from awbflow_dedup.compare.proof_order import PROBES, SHORTLISTED_PROOFS, OutOfTime, Plan, search
from awbflow_dedup.compare.shortlist import Candidate, Index, PageRef
from awbflow_dedup.compare.types import Fingerprint, Verdict

quick = settings(max_examples=100, derandomize=True, deadline=None)
spots = st.builds(PageRef, st.integers(0, 1), st.integers(1, 6))
candidates = st.builds(Candidate, spots, st.just(0), st.none(), st.booleans())


@st.composite
def plans(draw):
    shortlists = draw(st.dictionaries(st.integers(1, 12), st.lists(candidates, max_size=6, unique_by=lambda c: c.spot)))
    exact = {
        page: spot for page, spot in draw(st.dictionaries(st.integers(1, 12), spots)).items() if page not in shortlists
    }
    return Plan(shortlists, exact, [draw(st.lists(st.integers(1, 6), unique=True)) for _ in range(2)])


def searched(plan, judge, most=None):
    asked = {}

    def prove(page, spot):
        if len(asked) == most:
            raise OutOfTime
        assert (page, spot) not in asked
        asked[page, spot] = judge(page, spot)
        return asked[page, spot]

    return search(plan, prove), asked


@quick
@given(plans(), st.randoms(use_true_random=False), st.none() | st.integers(0, 10))
def test_only_a_proof_makes_a_repeat_and_proofs_are_few(plan, chance, most):
    findings, asked = searched(plan, lambda *_: chance.choice([*Verdict, Verdict.SAME, Verdict.SAME]), most)
    repeats = plan.exact | findings.proved
    for page, spot in findings.proved.items():
        follows = any(repeats.get(page + step) == (spot.paper, spot.page + step) for step in (1, -1))
        assert asked[page, spot] is Verdict.SAME or (asked[page, spot] is Verdict.BLANK and follows)
    for page, spot in findings.doubted.items():
        assert page not in repeats
        assert (page, spot) not in asked or not asked[page, spot].is_change
    assert all(spot.page in plan.earlier[spot.paper] and page not in plan.exact for page, spot in asked)
    assert max(Counter(page for page, _ in asked).values(), default=0) <= SHORTLISTED_PROOFS + 2
    assert findings.is_complete or len(asked) == most


def one_template(pages):
    lookalikes = [Candidate(PageRef(0, page), 0, None) for page in range(1, 5)]
    return Plan(dict.fromkeys(range(1, pages + 1), lookalikes), {}, [list(range(1, pages + 1))])


@quick
@given(st.integers(4, 300))
def test_one_hit_leads_through_a_whole_resent_file(pages):
    findings, asked = searched(
        one_template(pages), lambda n, spot: Verdict.SAME if n == spot.page else Verdict.OTHER_TEXT
    )
    assert findings.proved == {page: (0, page) for page in range(1, pages + 1)}
    assert len(asked) == pages


@quick
@given(st.integers(4, 300))
def test_without_a_hit_only_a_few_pages_are_probed(pages):
    findings, asked = searched(one_template(pages), lambda *_: Verdict.OTHER_TEXT)
    assert not findings.proved
    assert len(asked) <= PROBES * SHORTLISTED_PROOFS


def page(number, hashes=(0, 1, 1, 1)):
    return Fingerprint(
        str(number), f"Commercial invoice for goods as ordered, sheet {number:04}, total {number}.50", hashes
    )


@quick
@given(st.integers(1, 200))
def test_rare_words_pick_the_original_out_of_one_template(number):
    index = Index({PageRef(0, n): page(n) for n in range(1, 201)})
    shortlist = index.shortlist(page(number))
    assert (shortlist[0].spot, shortlist[0].stands_out) == ((0, number), True)
    assert len(shortlist) <= 8


@quick
@given(st.integers(0, 64), st.integers(0, 3))
def test_a_hash_within_ten_bits_at_any_turn_is_shortlisted(bits, turn):
    hashes = [2**64 - 1] * 4
    hashes[turn] = 2**bits - 1
    shortlist = Index({PageRef(0, 1): page(1)}).shortlist(Fingerprint("scan", "", tuple(hashes)))
    assert [one.distance for one in shortlist] == [bits] * (bits <= 10)
