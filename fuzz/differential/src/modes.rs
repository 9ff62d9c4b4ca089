//! The flags with which Lanner runs a batch.

use clap::ValueEnum;
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
pub enum Mode {
    /// With forced collections.
    Interpreter,
    Level1,
    Level2,
    /// With forced collections.
    Level3,
    /// Every level in turn, with the SSA verifier.
    Level4,
    /// Level 4 with forced deoptimizations and collections, and other stress flags that the seed picks.
    Stress,
    /// Level 4 with several collections at each forced one, and no forced deoptimization to take its frames away.
    Collections,
    /// Level 4 while concurrent markings run back to back, each checked against a stopped one.
    Marking,
    /// Every level in turn with 64-bit references, and with forced collections.
    Wide,
    /// Every level in turn, or only level 1 if the seed says so, while an agent redefines the program's classes.
    Redefined,
    /// Every level in turn on virtual threads that yield at random, several at once. While they are parked, they are
    /// packed, collected and deoptimized. It needs JDK 21 or later.
    Virtual,
    /// Level 4 from the `JitCache` of an earlier run.
    Warm,
    /// The same, where `Node` had other fields and methods in the earlier run.
    ChangedClass,
    /// The same, where a subclass of `Node` is now there from the start.
    AddedSubclass,
    /// The same, where a static final field had another value.
    ChangedConstant,
    /// As `changed-class`, with `Node` and the other shared classes in a jar.
    ChangedJar,
    /// As `warm`, where bytes of the cache's files have been overwritten.
    Damaged,
    /// As `warm`, with compiles in the background, so that the earlier run's counts steer them.
    Carried,
}

fn stress_seed(dice: &mut Rng) -> String {
    format!("-XX:StressSeed={}", dice.u32(1..1 << 31))
}

/// The earlier run, which fills the cache.
pub(crate) struct Training {
    pub flags: &'static [&'static str],
    pub has_other_node: bool,
    /// For `bash`, in the folder of the programs.
    pub afterwards: Option<&'static str>,
}

/// It overwrites a byte of every other small file, and one in each 200 KB of a large one.
const DAMAGE: &str = r#"RANDOM=1; for file in jit-cache/*; do size=$(stat -c %s "$file")
  for ((count = size / 200000 + RANDOM % 2; count > 0; count--)); do
    place=$((size * RANDOM / 32768)); printf '\245' | dd of="$file" bs=1 seek=$place conv=notrunc status=none
  done
done"#;

/// A program is short, so its own methods compile after a few dozen calls. Compiling the rest would only cost time.
const COMPILED: [&str; 11] = [
    // The programs look at stack traces, and a few fail enough checks to lose them.
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:CompileCommand=quiet",
    "-XX:Tier4MinInvocationThreshold=4000",
    "-XX:Tier4BackEdgeThreshold=100000",
    "-XX:CompileCommand=CompileThresholdScaling,Inputs::*,5.0",
    "-XX:CompileCommand=CompileThresholdScaling,Trial::*,5.0",
    "-XX:CompileCommand=CompileThresholdScaling,Fuzzed*::*,0.01",
    "-XX:CompileCommand=CompileThresholdScaling,Fuzzed*::call,100.0",
    "-XX:CompileCommand=dontinline,Trial::opaque*",
    "-XX:CompileCommand=dontinline,Fuzzed*::opaque*",
    "-XX:+PrintCompilation",
];
/// In the folder of the programs.
const CACHE: &str = "-XX:JitCache=jit-cache";
/// The jar is in that folder too.
const AGENT: &str = "-javaagent:redefiner.jar";
const COLLECTING: [&str; 2] = ["-XX:+ScavengeALot", "-XX:+VerifyAfterGC"];
const OPTIONAL_STRESS: [&str; 8] = [
    "-XX:+StressOSR",
    "-XX:+StressInlining",
    "-XX:+StressSpeculation",
    "-XX:+StressStudies",
    "-XX:+StressBailout",
    "-XX:-TieredCompilation",
    "-XX:TargetCPU=x86-64-v2",
    "-XX:-UseCompressedOops",
];

impl Mode {
    pub const ALL: [Mode; 10] = [
        Mode::Interpreter,
        Mode::Level1,
        Mode::Level2,
        Mode::Level3,
        Mode::Level4,
        Mode::Stress,
        Mode::Collections,
        Mode::Marking,
        Mode::Wide,
        Mode::Redefined,
    ];
    pub const CACHED: [Mode; 7] = [
        Mode::Warm,
        Mode::ChangedClass,
        Mode::AddedSubclass,
        Mode::ChangedConstant,
        Mode::ChangedJar,
        Mode::Damaged,
        Mode::Carried,
    ];

    /// The option that changes a program's result, so that HotSpot needs it too.
    pub(crate) fn agent(self) -> Option<&'static str> {
        (self == Mode::Redefined).then_some(AGENT)
    }

    pub(crate) fn training(self) -> Option<Training> {
        let flags: &[&str] = match self {
            Mode::Warm | Mode::ChangedClass | Mode::ChangedJar | Mode::Damaged | Mode::Carried => &[],
            Mode::AddedSubclass => &["-Dheavy=false"],
            Mode::ChangedConstant => &["-Dmultiplier=33"],
            _ => return None,
        };
        let has_other_node = matches!(self, Mode::ChangedClass | Mode::ChangedJar);
        Some(Training { flags, has_other_node, afterwards: (self == Mode::Damaged).then_some(DAMAGE) })
    }

    /// What the name of a folder of shared classes takes on the class path.
    pub(crate) fn packaging(self) -> &'static str {
        if self == Mode::ChangedJar { ".jar" } else { "" }
    }

    pub(crate) fn flags(self, seed: u64) -> Vec<String> {
        let mut dice = Rng::with_seed(seed);
        let mut own = match self {
            Mode::Interpreter => return vec!["-Xint".into(), "-XX:+ScavengeALot".into(), stress_seed(&mut dice)],
            Mode::Level1 => vec!["-XX:TieredStopAtLevel=1"],
            Mode::Level2 => vec!["-XX:TieredStopAtLevel=2"],
            Mode::Level3 => [&["-XX:TieredStopAtLevel=3"][..], &COLLECTING].concat(),
            Mode::Level4 => vec!["-XX:+VerifySSA"],
            Mode::Stress => [&["-XX:+DeoptimizeALot"][..], &COLLECTING].concat(),
            Mode::Collections => vec!["-XX:+ScavengeALot", "-XX:ScavengeALotInterval=100", "-XX:+FullGCALot"],
            Mode::Marking => vec!["-XX:+StressConcurrentMark", "-XX:+VerifyAfterGC"],
            Mode::Wide => vec!["-XX:-UseCompressedOops", "-XX:+ScavengeALot", "-XX:+VerifySSA"],
            Mode::Redefined if dice.u8(..3) == 0 => vec![AGENT, "-XX:+ScavengeALot", "-XX:TieredStopAtLevel=1"],
            Mode::Redefined => vec![AGENT, "-XX:+ScavengeALot", "-XX:+VerifySSA"],
            Mode::Virtual => {
                let others = ["-XX:+DeoptimizeALot", "-XX:+StressConcurrentMark", "-XX:+FullGCALot", "-XX:+StressOSR"];
                let always = ["-Dvirtual=true", "-XX:MaxResidentVirtualThreads=2"];
                [&always[..], &COLLECTING, &[others[dice.usize(..others.len())]]].concat()
            }
            Mode::Warm => [&[CACHE][..], &COLLECTING].concat(),
            Mode::ChangedClass | Mode::ChangedConstant | Mode::ChangedJar | Mode::Damaged => vec![CACHE],
            Mode::Carried => vec![CACHE, "-XX:+BackgroundCompilation", "-XX:JitCacheExitMillis=300"],
            Mode::AddedSubclass => vec![CACHE, "-Dheavy=true"],
        };
        own.extend(OPTIONAL_STRESS.into_iter().filter(|_| self == Mode::Stress && dice.u8(..3) == 0));
        let stress_seed = stress_seed(&mut dice);
        ["-Xbatch"].into_iter().chain(COMPILED).chain(own).map(String::from).chain([stress_seed]).collect()
    }
}
