//! Runs batches of programs in each mode, and follows up each difference.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};
use std::slice::from_ref;

use anyhow::{Context, Result};

use crate::shrink::shrink;
use crate::workbench::{MAKE_AGENT, MANIFEST, OTHER_NODE, Run, SUPPORT, Workbench, write_all, write_other_node};
use crate::{Mode, Program};

/// A program that fails only in its batch gets this many other stress seeds to fail alone.
const RETRIES: u32 = 6;

pub struct Campaign {
    pub lanner: PathBuf,
    pub batch: usize,
    pub modes: Vec<Mode>,
    pub flags: Vec<String>,
    pub most_failures: usize,
    pub shrinks: bool,
    pub out: PathBuf,
}

#[derive(Default, Debug)]
pub struct Summary {
    pub programs: usize,
    /// Of the programs' own methods.
    pub level_4_compiles: usize,
    /// The same, from a `JitCache`.
    pub loaded_methods: usize,
    /// The folder of each.
    pub failures: Vec<PathBuf>,
}

/// The index of the first program that went wrong, and how.
fn first_fault(programs: &[Program], expected: &[String], run: &Run) -> Option<(usize, String)> {
    let wrong = (0..programs.len()).find(|&index| run.hashes.get(index) != expected.get(index)).map(|index| {
        let what = if index < run.hashes.len() { "a wrong result" } else { "the process ended early" };
        (index, format!("{what}; {}", run.ending))
    });
    wrong.or_else(|| {
        let line = run.failed_compiles().next()?;
        let index = programs.iter().position(|program| line.contains(&format!("Fuzzed{}", program.seed)));
        Some((index.unwrap_or(0), format!("a failed compile: {line}\n{}", run.ending)))
    })
}

impl Campaign {
    /// Reports its progress on stdout.
    pub fn run(&self, programs: impl IntoIterator<Item = Program>) -> Result<Summary> {
        let lanner = self.lanner.canonicalize().with_context(|| format!("no binary at {}", self.lanner.display()))?;
        let (mut workbench, mut summary) = (Workbench::new()?, Summary::default());
        let mut remaining = programs.into_iter().peekable();
        let start = remaining.peek().map_or(0, |program| program.seed);
        while let Some(first) = remaining.peek().map(|program| program.seed) {
            let programs: Vec<_> = remaining.by_ref().take(self.batch).collect();
            let compiled = workbench.compile(&programs).context("the generator wrote an invalid program")?;
            let mut references = HashMap::new();
            for &mode in &self.modes {
                let expected = match references.entry(mode.agent()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(workbench.run_reference(mode.agent(), &compiled, &programs)?),
                };
                let flags = [mode.flags(first), self.flags.clone()].concat();
                let run = workbench.run(&lanner, mode, &flags, &compiled, &programs)?;
                summary.level_4_compiles += run.level_4_compiles();
                summary.loaded_methods += run.loaded_methods();
                let Some((index, fault)) = first_fault(&programs, expected, &run) else { continue };
                println!("FAILED: seed {} in mode {mode:?}: {}", programs[index].seed, fault.trim_end());
                println!("Its batch is --seed {first} --count {0} --batch {0}", programs.len());
                summary.failures.push(self.follow_up(&mut workbench, &lanner, &programs[index], mode, flags)?);
                break;
            }
            summary.programs += programs.len();
            let Summary { programs, level_4_compiles, loaded_methods, failures } = &summary;
            let failed = failures.len();
            let loaded = if *loaded_methods > 0 { format!(", {loaded_methods} loaded") } else { String::new() };
            println!(
                "{programs} programs from seed {start}: {level_4_compiles} level-4 compiles{loaded}, {failed} failed"
            );
            if failed >= self.most_failures {
                break;
            }
        }
        Ok(summary)
    }

    /// Shrinks the program if it fails by itself, and saves it.
    fn follow_up(
        &self,
        bench: &mut Workbench,
        lanner: &Path,
        found: &Program,
        mode: Mode,
        flags: Vec<String>,
    ) -> Result<PathBuf> {
        let mut fails = |program: &Program, flags: &[String]| -> Result<bool> {
            let alone = from_ref(program);
            let Ok(compiled) = bench.compile(alone) else { return Ok(false) };
            let Ok(expected) = bench.run_reference(mode.agent(), &compiled, alone) else { return Ok(false) };
            Ok(first_fault(alone, &expected, &bench.run(lanner, mode, flags, &compiled, alone)?).is_some())
        };
        let folder = self.out.join(found.seed.to_string());
        for retry in 0..=RETRIES {
            let mut flags = flags.clone();
            if retry > 0 {
                flags.push(format!("-XX:StressSeed={retry}"));
            }
            if fails(found, &flags)? {
                save(&folder, found, lanner, mode, &flags)?;
                if self.shrinks {
                    println!("Shrinking it in {}", folder.display());
                    let with = |marked: &str| Program { seed: found.seed, marked: marked.into() };
                    let smallest = shrink(&found.marked, |marked| fails(&with(marked), &flags))?;
                    save(&folder, &with(&smallest), lanner, mode, &flags)?;
                }
                println!("Saved: run {}", folder.join("repeat").display());
                return Ok(folder);
            }
        }
        save(&folder, found, lanner, mode, &flags)?;
        println!("It fails only in its batch. Saved whole in {}", folder.display());
        Ok(folder)
    }
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn save(folder: &Path, program: &Program, lanner: &Path, mode: Mode, flags: &[String]) -> Result<()> {
    write_all(folder, &SUPPORT)?;
    write_all(folder, &[MANIFEST])?;
    program.write(folder)?;
    let flags: Vec<_> = flags.iter().filter(|flag| *flag != "-XX:+PrintCompilation").map(|it| quoted(it)).collect();
    let (main, lanner, flags) = (format!("Fuzzed{}", program.seed), quoted(&lanner.to_string_lossy()), flags.join(" "));
    let (mut earlier, path) = (String::new(), if mode.packaging().is_empty() { "." } else { "all.jar" });
    if let Some(training) = mode.training() {
        let mut earlier_path = path.to_owned();
        if training.has_other_node {
            write_other_node(folder)?;
            earlier = format!("javac {OTHER_NODE}/Node.java; jar cf {OTHER_NODE}.jar -C {OTHER_NODE} .\n");
            earlier_path = format!("{OTHER_NODE}{}:{path}", mode.packaging());
        }
        let (own, afterwards) = (training.flags.join(" "), training.afterwards.unwrap_or_default());
        earlier += &format!(
            "jar cf all.jar ./*.class; rm -rf jit-cache\n\
             {lanner} {flags} \"$@\" {own} -Dtrace=true -cp {earlier_path} {main} > earlier\n{afterwards}\n"
        );
    }
    let (make_agent, agent) = (MAKE_AGENT.join(" "), mode.agent().unwrap_or_default());
    let script = format!(
        "#!/usr/bin/env bash\n\
         # Shows the first rounds that differ. Arguments are more flags for Lanner.\n\
         cd \"$(dirname \"$0\")\" && javac -nowarn -XDstringConcat=inline -XDignore.symbol.file -cp . ./*.java || exit\n\
         jar {make_agent}\n\
         java -Xint {agent} -Dtrace=true -cp . {main} > expected\n\
         {earlier}{lanner} {flags} \"$@\" -Dtrace=true -cp {path} {main} > actual\n\
         diff expected actual | head -n 4\n\
         cmp -s expected actual\n"
    );
    fs::write(folder.join("repeat"), script)?;
    Ok(fs::set_permissions(folder.join("repeat"), std::os::unix::fs::PermissionsExt::from_mode(0o755))?)
}
