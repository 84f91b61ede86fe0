import pickle

import numpy as np

from engine.core.progress import Progress
from engine.data.spec import ColumnSpec, Join, TableSpec
from engine.data.store import TableStore


def test_a_joined_table_can_be_sent_to_a_worker_process(tmp_path):
    (tmp_path / "ages.csv").write_text("id,age\n1,61\n2,999\n3,47\n")
    (tmp_path / "pulses.csv").write_text("id,pulse\n3,80\n1,64\n2,72\n")
    join = Join(table=TableSpec(path=str(tmp_path / "pulses.csv"), identifier="id"), key="id")
    spec = TableSpec(
        path=str(tmp_path / "ages.csv"), columns=(ColumnSpec(name="age", missing=("999",)),), joins=(join,)
    )
    table = TableStore().load(spec, {}, Progress())
    sent = pickle.loads(pickle.dumps(table))  # noqa: S301
    np.testing.assert_array_equal(sent.find("age").values, [61, np.nan, 47])
    np.testing.assert_array_equal(sent.find("pulse").values, [64, 72, 80])
    assert table.find("age").written(1) == "999"
