import pytest

from commands import rows
from prepablate_engine import machine
from prepablate_engine.runner import resources


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job/step\n",
            "sys/fs/cgroup/job/cpu.max": "50000 100000\n",
            "sys/fs/cgroup/job/memory.max": "0\n",
            "sys/fs/cgroup/job/step/cpu.max": "max 100000\n",
            "sys/fs/cgroup/job/step/memory.max": "max\n",
        },
        {
            "proc/self/cgroup": "4:cpu,cpuacct:/job\n3:memory:/job\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us": "100000\n",
            "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "0\n",
        },
    ],
    ids=["version 2", "version 1"],
)
def test_control_groups_limit_the_jobs(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert machine.usable_cores(tmp_path) == 1
    assert machine.usable_memory(tmp_path) == 0
    assert resources.default_jobs(tmp_path) == 1


def test_a_slurm_job_keeps_within_its_share(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "900")
    assert machine.usable_cores() == resources.default_jobs() == 1
    with pytest.raises(machine.TooLittleMemoryError, match=r"Reading needs about 1\.0 GB .* MB is"):
        machine.require_memory(1e9, "Reading")


@pytest.mark.parametrize("variable", ["SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"])
def test_slurms_zero_means_all_the_memory(finished_store, monkeypatch, variable):
    monkeypatch.setenv(variable, "0")
    machine.require_memory(1e8, "Reading")
    assert rows(finished_store, "FROM ranking")
