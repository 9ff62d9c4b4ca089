use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use lanner_fuzz::{Campaign, Mode, Program};

/// Compares Lanner with HotSpot's interpreter on random programs. Exits with 1 if they differ.
#[derive(Parser)]
struct Arguments {
    /// The binary to test.
    lanner: PathBuf,
    /// The first program's seed; the others count on from it. The default is a new one.
    #[arg(long)]
    seed: Option<u32>,
    /// How many programs to run.
    #[arg(long, default_value_t = 100)]
    count: u32,
    /// How many programs share a process.
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    /// The modes to run, separated by commas. The default is all that need no earlier run, and run on any JDK.
    #[arg(long, value_enum, value_delimiter = ',')]
    modes: Vec<Mode>,
    /// One more flag for Lanner. Repeatable.
    #[arg(long, allow_hyphen_values = true)]
    flag: Vec<String>,
    /// Stop after this many failures.
    #[arg(long, default_value_t = 1)]
    failures: usize,
    /// Save a failing program as it is.
    #[arg(long)]
    no_shrink: bool,
    /// Where each failure gets a folder.
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
}

fn main() -> anyhow::Result<ExitCode> {
    let arguments = Arguments::parse();
    let first = u64::from(arguments.seed.unwrap_or_else(|| fastrand::u32(..1 << 30)));
    let campaign = Campaign {
        lanner: arguments.lanner,
        batch: arguments.batch as usize,
        modes: if arguments.modes.is_empty() { Mode::ALL.into() } else { arguments.modes },
        flags: arguments.flag,
        most_failures: arguments.failures,
        shrinks: !arguments.no_shrink,
        out: arguments.out,
    };
    let summary = campaign.run((first..first + u64::from(arguments.count)).map(Program::generate))?;
    Ok(if summary.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
