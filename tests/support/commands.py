"""Validating a file by command, as a user would, and answering what it asks."""

import csv
import re

from engine.commands.cli import main


class Validator:
    def __init__(self, folder, capsys):
        self._out, self._capsys = folder / "results", capsys
        self.said = ""

    def status(self, data, model, *options):
        words = ["validate", data, "--model", model, *options, "--bootstrap", 0, "--tables-only", "--out", self._out]
        status = main([str(word) for word in words], None)
        self.said = "".join(self._capsys.readouterr())
        return status

    def refusal(self, *command):
        assert self.status(*command) == 2, self.said
        return self.said

    def __call__(self, *command, answer=None):
        """The main estimates by measure. With `answer`, it must first ask one question that takes that."""
        if answer:
            key, values = re.search(
                r'--answer "(.*)=VALUE", where VALUE is one of(.*)', self.refusal(*command)
            ).groups()
            assert f" {answer} (" in values
            command = (*command, "--answer", f"{key}={answer}")
        assert self.status(*command) == 0, self.said
        with (self._out / "estimates.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if not row["study"] and not row["subgroup"]]
        self.rows = {row["measure"]: row for row in rows}
        found = {name: float(row["estimate"]) for name, row in self.rows.items() if row["estimate"]}
        return found | {"n": int(rows[0]["n"])}
