from respell.experiment.machine import usable_cores, usable_memory_mb


def test_container_limits(tmp_path):
    free = usable_cores(tmp_path), usable_memory_mb(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert (usable_cores(tmp_path), usable_memory_mb(tmp_path)) == free
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    (tmp_path / "memory.max").write_text(f"{300 << 20}\n")
    assert (usable_cores(tmp_path), usable_memory_mb(tmp_path)) == (1, 300)
