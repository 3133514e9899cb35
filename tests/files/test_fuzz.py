from contextlib import suppress

import pytest

from benchmarks.fuzz_files import MODELS, case, sample_tables
from robust_svar import InputError


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_a_damaged_table_or_model_gives_a_result_or_an_input_error(tmp_path):
    tables, models = sample_tables(), [path.read_bytes() for path in sorted(MODELS.glob("format1/*.svar"))]
    results = 0
    for seed in range(120):
        with suppress(InputError):
            case(seed, tables, models, tmp_path / "file")()
            results += 1
    assert 10 < results < 110
