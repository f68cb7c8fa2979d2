from tests.contract.screening import small_station, station, workers  # noqa: F401
