//! The VMs and modes that are compared.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::options::Compare;
use super::tier::Tier;

#[derive(Clone, Serialize, Deserialize)]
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
}

impl Column {
    /// Asking for the version also shows that the VM starts with these options.
    fn new(name: String, command: Vec<String>, tier: Option<Tier>, is_peer: bool) -> Result<Column> {
        let mut column = Column { name, command, tier, is_peer, is_cached: false, version: String::new() };
        let output = column.vm().arg("-version").stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("column '{}' cannot run `{}`", column.name, column.command[0]))?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
        ensure!(output.status.success(), "column '{}' cannot start `{}`:\n{text}", column.name, column.command_line());
        column.version = text.lines().last().unwrap_or_default().into();
        Ok(column)
    }

    pub fn vm(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    pub fn command_line(&self) -> String {
        shlex::try_join(self.command.iter().map(String::as_str)).unwrap_or_default()
    }

    /// Whether this is a peer in the mode that `ours` runs in.
    pub fn is_peer_of(&self, ours: &Column) -> bool {
        self.is_peer && !ours.is_peer && self.tier == ours.tier.or(Some(Tier::Tiered))
    }
}

fn words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).with_context(|| format!("there is an unmatched quote in `{text}`"))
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
            let command = [vm, tier.flag().into_iter().collect(), for_peers.clone()].concat();
            Column::new(format!("{text}, {}", tier.name()), command, Some(tier), true)
        };
        options.peer.iter().map(peer).collect::<Result<Vec<_>>>()
    };

    let is_default = options.tiers.is_empty() && options.config.is_empty();
    let mut columns = Vec::new();
    let mut tiers = if is_default && !options.cached { Tier::value_variants().into() } else { options.tiers.clone() };
    if options.cached && !tiers.contains(&Tier::Tiered) {
        tiers.push(Tier::Tiered);
    }
    for &tier in &tiers {
        let command = [lanner.clone(), tier.flag().into_iter().collect(), options.vm_options.clone()].concat();
        columns.push(Column::new(tier.name(), command, Some(tier), false)?);
        columns.extend(peers_in(tier)?);
    }
    if options.cached {
        let command = [lanner.clone(), options.vm_options.clone()].concat();
        columns.push(Column { is_cached: true, ..Column::new("cached".into(), command, Some(Tier::Tiered), false)? });
    }
    for config in &options.config {
        let Some((name, flags)) = config.split_once('=').filter(|(name, _)| !name.is_empty() && !name.starts_with('-'))
        else {
            bail!("--config takes NAME=FLAGS, such as no-inlining=-XX:-Inline, and not `{config}`");
        };
        let command = [lanner.clone(), options.vm_options.clone(), words(flags)?].concat();
        columns.push(Column::new(name.into(), command, None, false)?);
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
