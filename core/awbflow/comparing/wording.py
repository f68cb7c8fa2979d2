"""Where the words of two born-digital pages differ. A line that has only moved down throws pixels, but not these."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel

from awbflow.domain.reading import Box

Words = Sequence[tuple[str, Box]]


def changed(new: Words, earlier: Words) -> tuple[list[Box], list[Box], list[tuple[Box, Box]]]:
    """The words that only the new page has, those that only the earlier has, and both places of each other."""
    only_new, only_earlier, shared = [], [], []
    for step in Indel.opcodes([text for text, _ in new], [text for text, _ in earlier]):
        ours = [box for _, box in new[step.src_start : step.src_end]]
        theirs = [box for _, box in earlier[step.dest_start : step.dest_end]]
        if step.tag == "equal":
            shared += zip(ours, theirs, strict=True)
        else:
            only_new += ours
            only_earlier += theirs
    return list(_runs(only_new)), list(_runs(only_earlier)), shared


def around(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


def gaps(one: Box, other: Box) -> tuple[float, float]:
    """Across and down. Each is negative where they overlap that way."""
    return max(one[0], other[0]) - min(one[2], other[2]), max(one[1], other[1]) - min(one[3], other[3])


def _runs(words: Sequence[Box]) -> Iterator[Box]:
    """Neighbours in a line are one."""
    run: Box | None = None
    for word in words:
        height = word[3] - word[1]
        if run and (apart := gaps(run, word))[0] < height and apart[1] < -height / 2:
            run = around(run, word)
        else:
            if run:
                yield run
            run = word
    if run:
        yield run
