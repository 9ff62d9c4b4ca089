//! The command line.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::tier::Tier;

/// Those of JMH's options that say what to measure. The others are about forks, lengths and output, which are ours.
const JMH_OPTIONS: [&str; 11] = ["-p", "-e", "-bm", "-tu", "-t", "-tg", "-r", "-bs", "-opi", "-gc", "-si"];

/// What decides how long a process runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Workload,
    Application,
    /// JMH takes longer to start than our driver does.
    Benchmark,
    /// It runs to its own end.
    Own,
}

/// Compares the peak speed of Lanner's tiers, and of other JVMs.
#[derive(clap::Parser)]
#[command(name = "lanner-bench", version)]
pub enum Command {
    /// Run workloads at each tier, in fresh processes that take turns
    Compare(Box<Compare>),
    /// Name the bundled workloads
    List,
    /// Make a page from saved results, or from a program's -XX:JitEventLog
    Report {
        /// The file that `compare --json` or -XX:JitEventLog wrote
        file: PathBuf,
        /// Where the page goes [default: FILE.html]
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Compare {
    /// A bundled name, or a .java file, .class file, class name or jar (FILE.jar or FILE.jar:CLASS) with `public static
    /// long run()`. Or a jar of JMH benchmarks, followed by patterns that choose among them [default: Sieve
    /// ShapeDispatch]
    #[arg(value_name = "WORKLOAD")]
    pub workloads: Vec<String>,
    /// Time a program from start to exit: what would follow `java`, in one word, such as 'app.jar input.txt'
    #[arg(long, value_name = "PROGRAM", allow_hyphen_values = true)]
    pub main: Vec<String>,
    /// JMH's options -p, -e, -bm, -tu, -t, -tg, -r, -bs, -opi, -gc and -si, in one word, such as '-p size=10,100'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub jmh: Vec<String>,
    /// Lanner's columns [default: all, or none if there is a --config or --cached; for programs, as with --cached]
    #[arg(long, value_delimiter = ',')]
    pub tiers: Vec<Tier>,
    /// Add a column of Lanner with these flags
    #[arg(long, value_name = "NAME=FLAGS")]
    pub config: Vec<String>,
    /// Add a column of Lanner that starts from the -XX:JitCache of a training run, beside the tiered one
    #[arg(long)]
    pub cached: bool,
    /// Run Lanner's columns on this JDK's class library; with several, on each [default: that of JAVA_HOME or the PATH]
    #[arg(long, value_name = "HOME")]
    pub jdk: Vec<PathBuf>,
    /// Add another JVM's columns, in the same tiers
    #[arg(long, value_name = "COMMAND")]
    pub peer: Vec<String>,
    /// Folders and jars that the workloads need, separated by ':'
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<String>,
    /// Profile one more process of each of Lanner's columns, and show what differs from the first
    #[arg(long)]
    pub profile: bool,
    /// Run one short process for each column; the figures are rough
    #[arg(long, conflicts_with = "baseline")]
    pub quick: bool,
    /// Processes for each column [default: 4, or 10 for a program or a single shot]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    processes: Option<u16>,
    /// Seconds of iterations in each process [default: until steady, within an average of 3.4, 6 for JMH, or 30 for a
    /// bundled application]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    /// Seconds that one iteration or one program may take, before it counts as a hang
    #[arg(long, value_name = "S", default_value = "120", value_parser = seconds)]
    pub timeout: f64,
    /// Save the results, for `report` and --baseline
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Save the table
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Save a page with plots
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Exit with 3 if Lanner is slower than in these saved results, beyond the noise and the tolerance
    #[arg(long, value_name = "OLD.json")]
    pub baseline: Option<PathBuf>,
    /// The loss against the baseline that is no regression, which allows for the machine's drift between two runs
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = percent, requires = "baseline")]
    pub tolerance: f64,
    /// Options for each VM. Peers get all but the -XX: flags
    #[arg(last = true, value_name = "VM OPTION")]
    pub vm_options: Vec<String>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.1..=86_400.0).contains(value)).ok_or("expected a number from 0.1 to 86400")
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..100.0).contains(value)).ok_or("expected a number from 0 to below 100")
}

impl Compare {
    pub fn processes(&self, length: Length) -> usize {
        let usual = if length == Length::Own { 10 } else { 4 };
        self.processes.map_or(if self.quick { 1 } else { usual }, usize::from)
    }

    pub fn has_only_programs(&self) -> bool {
        self.workloads.is_empty() && !self.main.is_empty()
    }

    pub fn jmh_arguments(&self) -> Result<Vec<String>> {
        let arguments = self.jmh.iter().map(|text| words(text)).collect::<Result<Vec<_>>>()?.concat();
        for option in arguments.iter().filter(|word| word.starts_with('-')) {
            ensure!(JMH_OPTIONS.contains(&option.as_str()), "--jmh takes {}, and not {option}", JMH_OPTIONS.join(" "));
        }
        Ok(arguments)
    }

    pub fn has_fixed_length(&self) -> bool {
        self.seconds.is_some()
    }

    /// Whether the user has left it to us how long the run takes.
    pub fn has_default_length(&self) -> bool {
        self.seconds.is_none() && !self.quick
    }

    /// For one process. 0 if that is not known.
    pub fn seconds(&self, length: Length) -> f64 {
        let (usual, quick) = match length {
            Length::Workload => (3.4, 2.2),
            Length::Benchmark => (6.0, 3.0),
            Length::Application => (30.0, 10.0),
            Length::Own => return 0.0,
        };
        self.seconds.unwrap_or(if self.quick { quick } else { usual })
    }
}

/// As a shell would split it.
pub fn words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).with_context(|| format!("there is an unmatched quote in `{text}`"))
}
