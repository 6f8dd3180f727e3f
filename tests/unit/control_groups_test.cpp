#include "ortprof/base/control_groups.hpp"

#include <gtest/gtest.h>

#include "ortprof/base/scratch_folder.hpp"

namespace ortprof {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void write(const Path& file, std::string_view text) const {
    std::filesystem::create_directories((root.path() / file).parent_path());
    write_atomically(root.path() / file, text);
  }

  ScratchFolder root;
};

TEST_F(ControlGroups, VersionOneLimitsOfAJobHoldForItsSteps) {
  write("proc/self/cgroup",
        "7:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7/step_0\n3:cpuset:/other\n0::/\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_quota_us", "300000\n");
  write("sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.stat", "rss 1\ntotal_rss 1200\n");
  write("sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
  EXPECT_EQ(memory_left_in_groups(root.path()), 3800);
}

TEST_F(ControlGroups, VersionTwoTakesTheTightest) {
  write("proc/self/cgroup", "0::/a/b\n");
  write("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/a/b/memory.max", "max\n");
  EXPECT_EQ(cpu_quota(root.path()), 1.5);
  EXPECT_EQ(memory_left_in_groups(root.path()), std::nullopt);
}

}  // namespace
}  // namespace ortprof
