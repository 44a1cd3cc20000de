"""Files are replaced whole or not at all."""

import pytest

from symmle import OutputError
from symmle.render.saving import save


def test_a_failure_changes_no_file(tmp_path):
    old = tmp_path / "notes.md"
    old.write_text("old")
    with pytest.raises(OutputError, match=r"figure\.png: cannot be written"):
        save({old: "new", tmp_path / "missing" / "figure.png": b""})
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "old"


def test_a_link_and_its_permissions_survive(tmp_path):
    real, link = tmp_path / "real.md", tmp_path / "link.md"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    save({link: "θ"})
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == ("θ".encode(), 0o600)
