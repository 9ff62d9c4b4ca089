//! The limits of the process's control groups, in versions 1 and 2. A group is bound by those above it too, so the
//! least limit along its path counts.

use std::path::{Component, Path, PathBuf};

use crate::os_text;

/// For each controller, the folder of the process's group and those of the groups above it.
pub struct Cgroups {
    memory: Vec<PathBuf>,
    cpu: Vec<PathBuf>,
}

/// A mounted hierarchy, from a line of `mountinfo`.
struct Mount<'a> {
    /// The group that stands at the mount point.
    top_group: PathBuf,
    point: PathBuf,
    /// `None` in version 2, which has one hierarchy for all.
    controllers: Option<&'a str>,
}

/// A missing file sets no limit.
fn read(path: PathBuf) -> String {
    os_text::from_bytes(&std::fs::read(path).unwrap_or_default())
}

/// `None` for `max` and for -1, which mean no limit.
fn number(text: &str) -> Option<usize> {
    text.trim().parse().ok()
}

fn names(list: &str, controller: &str) -> bool {
    list.split(',').any(|name| name == controller)
}

impl Mount<'_> {
    fn parse(line: &str) -> Option<Mount<'_>> {
        let path = |field: &str| os_text::to_path(&field.replace(r"\040", " ").replace(r"\134", r"\"));
        let (place, source) = line.split_once(" - ")?;
        let controllers = match source.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, options] => Some(options),
            ["cgroup2", ..] => None,
            _ => return None,
        };
        let mut fields = place.split(' ').skip(3);
        Some(Mount { top_group: path(fields.next()?), point: path(fields.next()?), controllers })
    }

    /// The process's group in this hierarchy, from the lines of `/proc/self/cgroup`.
    fn own_group(&self, memberships: &str, controller: &str) -> Option<PathBuf> {
        memberships.lines().find_map(|line| {
            let (listed, group) = line.split_once(':')?.1.split_once(':')?;
            let is_here = match self.controllers {
                Some(mounted) => names(mounted, controller) && names(listed, controller),
                None => listed.is_empty(),
            };
            is_here.then(|| os_text::to_path(group))
        })
    }

    fn folders(&self, root: &Path, group: &Path) -> Vec<PathBuf> {
        let point = root.join(self.point.strip_prefix("/").unwrap_or(&self.point));
        // A container may be told of its group by a name from outside. It has that group at the mount point.
        let is_below = |path: &&Path| !path.components().any(|part| part == Component::ParentDir);
        let below = group.strip_prefix(&self.top_group).ok().filter(is_below).unwrap_or(Path::new(""));
        below.ancestors().map(|path| point.join(path)).collect()
    }
}

impl Cgroups {
    /// `root` is that of the file system.
    pub fn of_this_process(root: &Path) -> Cgroups {
        let (memberships, mounts) = (read(root.join("proc/self/cgroup")), read(root.join("proc/self/mountinfo")));
        let mounts: Vec<_> = mounts.lines().filter_map(Mount::parse).collect();
        let folders = |controller| {
            let in_mount = |mount: &Mount| Some(mount.folders(root, &mount.own_group(&memberships, controller)?));
            mounts.iter().filter_map(in_mount).flatten().collect()
        };
        Cgroups { memory: folders("memory"), cpu: folders("cpu") }
    }

    /// In bytes.
    pub fn memory_limit(&self) -> Option<usize> {
        let limits = |folder: &PathBuf| {
            let [version_2, version_1] =
                ["memory.max", "memory.limit_in_bytes"].map(|it| number(&read(folder.join(it))));
            // Version 1 also tells of the groups above the mount point.
            let statistics = version_1.map(|_| read(folder.join("memory.stat"))).unwrap_or_default();
            let inherited = statistics.lines().find_map(|line| number(line.strip_prefix("hierarchical_memory_limit")?));
            [version_2, version_1, inherited]
        };
        self.memory.iter().flat_map(limits).flatten().min()
    }

    /// The quota of CPU time, rounded up to whole processors.
    pub fn processor_limit(&self) -> Option<usize> {
        let limit = |folder: &PathBuf| {
            let (quota, period) = match read(folder.join("cpu.max")).split_once(' ') {
                Some((quota, period)) => (number(quota)?, number(period)?),
                None => {
                    (number(&read(folder.join("cpu.cfs_quota_us")))?, number(&read(folder.join("cpu.cfs_period_us")))?)
                }
            };
            (period > 0).then(|| quota.div_ceil(period))
        };
        self.cpu.iter().filter_map(limit).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_2: &str = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
    const NO_LIMIT: &str = "9223372036854771712\n";

    /// The memory and the processors, where `files` are below `/sys/fs/cgroup`.
    fn limits(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let root = tempfile::tempdir().unwrap();
        let write = |path: PathBuf, text: &str| {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write(root.path().join("proc/self/cgroup"), memberships);
        write(root.path().join("proc/self/mountinfo"), &format!("24 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mounts}"));
        for (name, text) in files {
            write(root.path().join("sys/fs/cgroup").join(name), text);
        }
        let cgroups = Cgroups::of_this_process(root.path());
        (cgroups.memory_limit(), cgroups.processor_limit())
    }

    #[test]
    fn the_least_limit_along_the_path_counts_in_version_2() {
        let files = [
            ("jobs/memory.max", "536870912\n"),
            ("jobs/cpu.max", "800000 100000\n"),
            ("jobs/a:1/memory.max", "max\n"),
            ("jobs/a:1/cpu.max", "150000 100000\n"),
            ("jobs/a:1/step/memory.max", "1073741824\n"),
            ("jobs/a:1/step/cpu.max", "max 100000\n"),
            ("jobs/other/memory.max", "4096\n"),
        ];
        assert_eq!(limits("0::/jobs/a:1/step\n", VERSION_2, &files), (Some(512 << 20), Some(2)));
        assert_eq!(limits("0::/\n", VERSION_2, &files), (None, None));
    }

    #[test]
    fn each_controller_has_its_own_path_in_version_1() {
        let mounts = "31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n\
                      32 30 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n\
                      33 30 0:29 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n\
                      34 30 0:30 / /sys/fs/cgroup/main\\040memory rw - cgroup cgroup rw,memory\n";
        let files = [
            ("main memory/memory.limit_in_bytes", NO_LIMIT),
            ("main memory/slurm/memory.limit_in_bytes", "268435456\n"),
            ("main memory/slurm/job/memory.limit_in_bytes", NO_LIMIT),
            ("cpu,cpuacct/cpu.cfs_quota_us", "-1\n"),
            ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
            ("cpu,cpuacct/batch/cpu.cfs_quota_us", "25000\n"),
            ("cpu,cpuacct/batch/cpu.cfs_period_us", "100000\n"),
        ];
        let memberships = "5:cpuset:/\n4:memory:/slurm/job\n3:cpu,cpuacct:/batch\n0::/session\n";
        assert_eq!(limits(memberships, mounts, &files), (Some(256 << 20), Some(1)));
    }

    #[test]
    fn a_container_has_its_group_at_the_mount_point() {
        let mount = "34 30 0:30 /pod/box /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n";
        let files = [
            ("memory/memory.limit_in_bytes", NO_LIMIT),
            ("memory/memory.stat", "cache 0\nhierarchical_memory_limit 8192\n"),
            ("memory/inner/memory.limit_in_bytes", "4096\n"),
        ];
        for (group, limit) in [("/pod/box", 8192), ("/pod/box/inner", 4096), ("/elsewhere", 8192)] {
            assert_eq!(limits(&format!("4:memory:{group}\n"), mount, &files).0, Some(limit), "{group}");
        }
        let files = [("memory.max", "8192\n"), ("../outside/memory.max", "4096\n")];
        assert_eq!(limits("0::/../outside\n", VERSION_2, &files).0, Some(8192));
    }

    #[test]
    fn without_cgroups_there_is_no_limit() {
        assert_eq!(limits("", "", &[("memory.max", "4096\n")]), (None, None));
    }
}
