//! The VMs and modes that are compared.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::options::{Compare, words};
use super::tier::Tier;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// The VM and its options.
    pub command: Vec<String>,
    /// `None` for a `--config`.
    pub tier: Option<Tier>,
    pub is_peer: bool,
    /// Its processes share a `JitCache`, which one more has filled before them.
    #[serde(default)]
    pub is_cached: bool,
    /// The last line of `-version`.
    pub version: String,
    /// The version of the JDK whose class library it runs. Older results do not have it.
    #[serde(default)]
    pub library: Option<String>,
    /// That of a `--jdk`, for `JAVA_HOME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jdk: Option<PathBuf>,
    /// How many words of the command name the VM: one, or those of a `--peer`.
    #[serde(skip)]
    pub vm_words: usize,
}

impl Column {
    fn new(name: String, vm: &[String], options: &[String], tier: Option<Tier>, is_peer: bool) -> Column {
        let (command, vm_words) = ([vm, options].concat(), vm.len());
        Column { name, command, tier, is_peer, vm_words, ..Column::default() }
    }

    /// Asking also shows that the VM starts with its options.
    fn with_version(mut self) -> Result<Column> {
        let output = self.vm().arg("-version").stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("column '{}' cannot run `{}`", self.name, self.command[0]))?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
        ensure!(output.status.success(), "column '{}' cannot start `{}`:\n{text}", self.name, self.command_line());
        self.version = text.lines().last().unwrap_or_default().into();
        self.library = text.lines().find_map(|line| Some(line.split_once(" version \"")?.1.split_once('"')?.0.into()));
        Ok(self)
    }

    /// One of Lanner's, once for each of the JDKs. With several, each name says which.
    fn on_each(self, jdks: &[PathBuf]) -> Result<Vec<Column>> {
        let on = |jdk: &Path| {
            let mut column = Column { jdk: Some(std::path::absolute(jdk)?), ..self.clone() }.with_version()?;
            if jdks.len() > 1 {
                column.name += &format!(", JDK {}", column.library.as_deref().unwrap_or_default());
            }
            Ok(column)
        };
        if jdks.is_empty() { Ok(vec![self.with_version()?]) } else { jdks.iter().map(|jdk| on(jdk)).collect() }
    }

    pub fn vm(&self) -> Command {
        self.vm_with(&[])
    }

    /// The column's own options come after these, and so override them.
    pub fn vm_with(&self, options: &[String]) -> Command {
        let (vm, own) = self.command.split_at(self.vm_words);
        let mut command = Command::new(&vm[0]);
        command.args(&vm[1..]).args(options).args(own).envs(self.jdk.iter().map(|home| ("JAVA_HOME", home)));
        command
    }

    pub fn command_line(&self) -> String {
        let quoted = |words: &[&str]| shlex::try_join(words.iter().copied()).unwrap_or_default();
        let setting = self.jdk.as_ref().map(|home| format!("JAVA_HOME={} ", quoted(&[&home.to_string_lossy()])));
        setting.unwrap_or_default() + &quoted(&Vec::from_iter(self.command.iter().map(String::as_str)))
    }

    /// Whether this is a peer in the mode that `ours` runs in.
    pub fn is_peer_of(&self, ours: &Column) -> bool {
        self.is_peer && !ours.is_peer && self.tier == ours.tier.or(Some(Tier::Tiered))
    }
}

/// Each tier, followed by the peers in that tier; then the configurations.
pub fn choose(options: &Compare) -> Result<Vec<Column>> {
    let lanner = std::env::current_exe()?.with_file_name("lanner");
    ensure!(lanner.is_file(), "there is no {}: install `lanner` beside `lanner-bench`", lanner.display());
    let lanner = vec![lanner.to_str().context("the path of `lanner` is not UTF-8")?.to_owned()];
    let for_peers: Vec<_> = options.vm_options.iter().filter(|option| !option.starts_with("-XX:")).cloned().collect();
    let peers_in = |tier: Tier| {
        let peer = |text: &String| {
            let vm = Some(words(text)?).filter(|words| !words.is_empty()).context("a --peer needs a command")?;
            let flags = [tier.flag().into_iter().collect(), for_peers.clone()].concat();
            Column::new(format!("{text}, {}", tier.name()), &vm, &flags, Some(tier), true).with_version()
        };
        options.peer.iter().map(peer).collect::<Result<Vec<_>>>()
    };

    let is_default = options.tiers.is_empty() && options.config.is_empty();
    // A whole program may take far too long at the lower levels.
    let has_cached = options.cached || (is_default && options.has_only_programs());
    let mut columns = Vec::new();
    let mut tiers = if is_default && !has_cached { Tier::value_variants().into() } else { options.tiers.clone() };
    if has_cached && !tiers.contains(&Tier::Tiered) {
        tiers.push(Tier::Tiered);
    }
    for &tier in &tiers {
        let flags = [tier.flag().into_iter().collect(), options.vm_options.clone()].concat();
        columns.extend(Column::new(tier.name(), &lanner, &flags, Some(tier), false).on_each(&options.jdk)?);
        columns.extend(peers_in(tier)?);
    }
    if has_cached {
        let cold = Column::new("cached".into(), &lanner, &options.vm_options, Some(Tier::Tiered), false);
        columns.extend(Column { is_cached: true, ..cold }.on_each(&options.jdk)?);
    }
    for config in &options.config {
        let Some((name, flags)) = config.split_once('=').filter(|(name, _)| !name.is_empty() && !name.starts_with('-'))
        else {
            bail!("--config takes NAME=FLAGS, such as no-inlining=-XX:-Inline, and not `{config}`");
        };
        let flags = [options.vm_options.clone(), words(flags)?].concat();
        columns.extend(Column::new(name.into(), &lanner, &flags, None, false).on_each(&options.jdk)?);
    }
    if !options.config.is_empty() && !tiers.contains(&Tier::Tiered) {
        columns.extend(peers_in(Tier::Tiered)?);
    }
    for (index, column) in columns.iter().enumerate() {
        ensure!(
            columns[..index].iter().all(|other| other.name != column.name),
            "two columns are named '{}'",
            column.name
        );
    }
    Ok(columns)
}
