//! Sorts the words of the command line into workloads, jars of JMH's benchmarks with their patterns, and programs.

use std::path::Path;

use anyhow::{Result, ensure};

use super::options::Compare;
use super::program::CommandLine;
use super::workload;

const DEFAULT_WORKLOADS: [&str; 2] = ["Sieve", "ShapeDispatch"];
/// JMH's annotation processor writes it.
const BENCHMARK_LIST: &str = "META-INF/BenchmarkList";

pub enum Request {
    Workload(String),
    /// The jar may also be a folder of classes. There is at least one pattern.
    Jmh {
        jar: String,
        patterns: Vec<String>,
    },
    Program(CommandLine),
}

impl Request {
    pub fn name(&self) -> String {
        match self {
            Request::Workload(text) | Request::Jmh { jar: text, .. } => workload::name_of(text),
            Request::Program(line) => line.name(),
        }
    }
}

fn has_benchmarks(path: &str) -> bool {
    let archive = || zip::ZipArchive::new(std::fs::File::open(path).ok()?).ok();
    let is_jar_of_them =
        path.ends_with(".jar") && archive().is_some_and(|jar| jar.index_for_name(BENCHMARK_LIST).is_some());
    is_jar_of_them || (!path.is_empty() && Path::new(path).join(BENCHMARK_LIST).is_file())
}

fn is_file(word: &str) -> bool {
    workload::is_class_or_source(word) || word.ends_with(".jar") || word.contains(".jar:") || has_benchmarks(word)
}

/// What follows a jar of benchmarks is a pattern, up to the next file.
pub fn requests(options: &Compare) -> Result<Vec<Request>> {
    let (mut requests, mut words) = (Vec::new(), options.workloads.iter().cloned().peekable());
    while let Some(word) = words.next() {
        if !has_benchmarks(&word) {
            requests.push(Request::Workload(word));
            continue;
        }
        let patterns: Vec<_> = std::iter::from_fn(|| words.next_if(|word| !is_file(word))).collect();
        requests
            .push(Request::Jmh { jar: word, patterns: if patterns.is_empty() { vec![".*".into()] } else { patterns } });
    }
    for text in &options.main {
        requests.push(Request::Program(CommandLine::parse(text)?));
    }
    if requests.is_empty() {
        requests.extend(DEFAULT_WORKLOADS.map(|name| Request::Workload(name.into())));
    }

    let has_jmh = requests.iter().any(|request| matches!(request, Request::Jmh { .. }));
    ensure!(options.jmh_arguments()?.is_empty() || has_jmh, "--jmh needs a jar of JMH benchmarks");
    let is_cut_short = options.has_only_programs() && options.has_fixed_length();
    ensure!(!is_cut_short, "--seconds does not apply to --main: a program runs until it exits");
    Ok(requests)
}
