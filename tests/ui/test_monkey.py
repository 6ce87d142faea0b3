from tests.ui import monkey


def test_random_clicks_keys_and_drags_crash_nothing(tmp_path):
    arrangements, floated = map(int, monkey.run(tmp_path, seed=0, actions=100).split())
    assert arrangements > monkey.LEAST_ARRANGEMENTS
    assert floated
