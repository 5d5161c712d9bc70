"""Random conditions and random edits of a text, for the tests of the parsers."""

from hypothesis import strategies as st

SIGNS = [*"abcx01\"'`\\()[]{},|&!=<>+-*^%:;#. \n\t\r\0é\u2028\x85", "%in%", "c(", "&&", " in "]
SIGNS += ["1e999", "1e-400", "0.5", "NA", "TRUE", "min(", "floor(", "active(", "not ", "{seed}"]

scraps = st.lists(st.sampled_from(SIGNS), max_size=3).map("".join)

edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), scraps), min_size=1, max_size=2)

expressions = st.recursive(
    st.sampled_from(["a", "b", "c", "0", "1", "0.5", "1e308", "1e999", '"x"']),
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from([*"+-*/^<&|", "=="]), inner),
        st.builds("{}({})".format, st.sampled_from(["-", "!", "floor", "round", "min"]), inner),
        st.builds("({}) %in% c(1, {})".format, inner, inner),
    ),
    max_leaves=6,
)


def edited(text, changes):
    for share, length, scrap in changes:
        start = int(share * len(text))
        text = text[:start] + scrap + text[start + length :]
    return text


# Repeated to fill a line, each might make a parser recurse or backtrack.
REPEATED = ["(", "-", "!", "1", "b+", "b|", " ", '"', "\\", "c(", "{", ","]
