import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earmeter_dsp.window import RollingWindow


@given(st.lists(st.booleans(), max_size=80), st.integers(1, 9), st.integers(1, 20))
def test_it_holds_the_newest_rows_that_are_young_enough(steps, capacity, max_age):
    window = RollingWindow(capacity, max_age)
    for now, has_row in enumerate(steps):
        window.step(np.float32(now) if has_row else None)
        young = [born for born in range(now + 1) if steps[born] and now - born < max_age]
        assert window.rows.tolist() == young[-capacity:]
