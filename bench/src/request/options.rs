//! The command line.

use std::path::PathBuf;

use super::tier::Tier;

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
    /// long run()`
    #[arg(value_name = "WORKLOAD", default_values = ["Sieve", "ShapeDispatch"])]
    pub workloads: Vec<String>,
    /// Lanner's columns [default: all, or none if there is a --config or --cached]
    #[arg(long, value_delimiter = ',')]
    pub tiers: Vec<Tier>,
    /// Add a column of Lanner with these flags
    #[arg(long, value_name = "NAME=FLAGS")]
    pub config: Vec<String>,
    /// Add a column of Lanner that starts from the -XX:JitCache of a training run, beside the tiered one
    #[arg(long)]
    pub cached: bool,
    /// Add another JVM's columns, in the same tiers
    #[arg(long, value_name = "COMMAND")]
    pub peer: Vec<String>,
    /// Folders and jars that the workloads need, separated by ':'
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<String>,
    /// Run one short process for each column; the figures are rough
    #[arg(long, conflicts_with = "baseline")]
    pub quick: bool,
    /// Processes for each column [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    processes: Option<u16>,
    /// Seconds of iterations in each process [default: until steady, within an average of 3.4, or 30 for a bundled
    /// application]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    /// Seconds that one iteration may take, before it counts as a hang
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
    pub fn processes(&self) -> usize {
        self.processes.map_or(if self.quick { 1 } else { 4 }, usize::from)
    }

    pub fn has_fixed_length(&self) -> bool {
        self.seconds.is_some()
    }

    /// Whether the user has left it to us how long the run takes.
    pub fn has_default_length(&self) -> bool {
        self.seconds.is_none() && !self.quick
    }

    pub fn seconds(&self, is_application: bool) -> f64 {
        self.seconds.unwrap_or(match (is_application, self.quick) {
            (false, true) => 2.2,
            (false, false) => 3.4,
            (true, true) => 10.0,
            (true, false) => 30.0,
        })
    }
}
