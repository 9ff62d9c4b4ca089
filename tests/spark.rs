//! Spark, through its own `spark-submit`, with a driver and two executors that are processes of their own.

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::jdks::{on_each_jdk, release};
use support::{LANNER, Outcome, jdk_tool, project_path};
use tempfile::TempDir;

const EXECUTORS: usize = 2;
/// The training job has other data than the one that is measured.
const TRAINING_SEED: &str = "1";
const SEED: &str = "2";
/// Each executor writes it in its own folder.
const EVENT_LOG: &str = "jit.jsonl";

fn installed_spark() -> PathBuf {
    let version = if release() == 17 { "3.5.6" } else { "4.2.1" };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("pyspark-{version}"));
    if !folder.exists() {
        let draft = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--no-deps", &format!("pyspark=={version}"), "--target"]).arg(draft.path());
        Outcome::of(&mut pip).success();
        fs::rename(draft.keep(), &folder).unwrap();
    }
    folder.join("pyspark")
}

/// Makes `job.jar` in `folder`.
fn build_job(folder: &Path) -> PathBuf {
    let (classes, jar) = (folder.join("classes"), folder.join("job.jar"));
    let mut javac = jdk_tool("javac");
    javac.args(["-proc:none", "-cp"]).arg(installed_spark().join("jars/*")).arg("-d").arg(&classes);
    Outcome::of(javac.arg(project_path("tests/programs/spark/Sales.java"))).success();
    Outcome::of(jdk_tool("jar").arg("cf").arg(&jar).arg("-C").arg(&classes).arg(".")).success();
    jar
}

struct Run {
    output: String,
    /// The executors' folders are under its `work`.
    spark_home: TempDir,
}

impl Run {
    /// Without a `java_home` it is HotSpot.
    fn submit(jar: &Path, seed: &str, java_home: Option<&Path>, java_options: &str) -> Run {
        let spark_home = TempDir::new().unwrap();
        for name in ["bin", "jars"] {
            symlink(installed_spark().join(name), spark_home.path().join(name)).unwrap();
        }
        let mut submit = Command::new(spark_home.path().join("bin/spark-submit"));
        submit.current_dir(&spark_home).env("SPARK_HOME", spark_home.path()).env("SPARK_LOCAL_IP", "127.0.0.1");
        submit.envs(java_home.map(|home| ("JAVA_HOME", home)));
        submit.args(["--master", &format!("local-cluster[{EXECUTORS},1,1024]"), "--class", "Sales"]);
        for setting in [
            "spark.ui.enabled=false".into(),
            "spark.driver.host=127.0.0.1".into(),
            "spark.sql.shuffle.partitions=8".into(),
            format!("spark.driver.extraJavaOptions={java_options}"),
            format!("spark.executor.extraJavaOptions={java_options}"),
        ] {
            submit.arg("--conf").arg::<String>(setting);
        }
        Run { output: Outcome::of(submit.arg(jar).arg(seed)).success(), spark_home }
    }

    fn lines(&self, prefix: &str) -> Vec<&str> {
        self.output.lines().filter_map(|line| line.strip_prefix(prefix)).collect()
    }

    /// For each executor, how many compiles it has taken from the cache.
    fn loaded_from_cache(&self) -> Vec<usize> {
        let folders = |path: PathBuf| fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let is_load = |line: &&str| line.contains(r#""jit_cache""#) && line.contains(r#""outcome":"loaded""#);
        let count =
            |folder: PathBuf| fs::read_to_string(folder.join(EVENT_LOG)).unwrap().lines().filter(is_load).count();
        folders(self.spark_home.path().join("work")).flat_map(folders).map(count).collect()
    }
}

#[test]
#[ignore = "long"]
fn executors_run_on_lanner_and_share_one_jit_cache() {
    on_each_jdk(compare_runs);
}

fn compare_runs() {
    let folder = TempDir::new().unwrap();
    let (jar, java_home) = (build_job(folder.path()), folder.path().join("jdk"));
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(&java_home)).success();
    let with_cache = format!("-XX:JitCache={}", folder.path().join("cache").display());

    let hotspot = Run::submit(&jar, SEED, None, "");
    let cold = Run::submit(&jar, SEED, Some(&java_home), "");
    Run::submit(&jar, TRAINING_SEED, Some(&java_home), &with_cache);
    let cached = Run::submit(&jar, SEED, Some(&java_home), &format!("{with_cache} -XX:JitEventLog={EVENT_LOG}"));

    for (name, run) in [("HotSpot", &hotspot), ("cold", &cold), ("cached", &cached)] {
        println!("{name}: {}", run.lines("time ").concat());
    }
    assert_eq!(hotspot.lines("result ").len(), 2, "{}", hotspot.output);
    assert!(!hotspot.lines("vm ").concat().contains("Lanner"));
    for run in [&cold, &cached] {
        assert_eq!(run.lines("result "), hotspot.lines("result "));
        assert_eq!(run.lines("vm "), ["[Lanner OpenJDK 64-Bit Server VM]"]);
    }
    let loaded = cached.loaded_from_cache();
    println!("compiles that each executor has loaded from the cache: {loaded:?}");
    assert!(loaded.len() == EXECUTORS && loaded.iter().all(|&count| count >= 100), "{loaded:?}");
}
