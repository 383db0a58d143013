"""Native passes are cached in a folder of the tests' own.

Property tests are seeded and quick. HYPOTHESIS_PROFILE=thorough tries many more examples, at random.
"""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def native_cache(tmp_path_factory):
    os.environ["RAVEL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
