//! One program: a Java class, and perhaps a class of bytecode that it calls.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::{assembler, bytecode, marked, source};

const SEPARATOR: char = '\u{c}';

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    /// The Java source, the separator and the assembly, with the shrinker's marks.
    pub(crate) marked: String,
}

impl Program {
    pub fn generate(seed: u64) -> Program {
        let mut dice = Rng::with_seed(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let has_bytecode = dice.u8(..4) == 0;
        let assembly =
            if has_bytecode { bytecode::class(&format!("Fuzzed{seed}Raw"), &mut dice) } else { String::new() };
        let java = source::class(seed, has_bytecode, dice);
        Program { seed, marked: format!("{java}{SEPARATOR}{assembly}") }
    }

    /// Reads the sources that a failure's folder has for `seed`. Such a program has no marks, so it cannot be shrunk.
    pub fn read(folder: &Path, seed: u64) -> Result<Program> {
        let read = |file: &Path| fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()));
        let java = read(&folder.join(format!("Fuzzed{seed}.java")))?;
        let assembly_file = folder.join(format!("Fuzzed{seed}Raw.asm"));
        let assembly = if assembly_file.exists() { read(&assembly_file)? } else { String::new() };
        Ok(Program { seed, marked: format!("{java}{SEPARATOR}{assembly}") })
    }

    /// Writes the sources and the assembled class, and gives the file for javac.
    pub(crate) fn write(&self, folder: &Path) -> Result<PathBuf> {
        let (text, name) = (marked::plain(&self.marked), format!("Fuzzed{}", self.seed));
        let (java, assembly) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        if !assembly.is_empty() {
            fs::write(folder.join(format!("{name}Raw.asm")), assembly)?;
            fs::write(folder.join(format!("{name}Raw.class")), assembler::assemble(assembly)?)?;
        }
        let file = folder.join(format!("{name}.java"));
        fs::write(&file, indented(java))?;
        Ok(file)
    }
}

fn indented(java: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0_usize);
    for line in java.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth = depth.saturating_sub(line.starts_with('}').into());
        text += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    text
}
