//! Names the native functions that samples have met.

use std::collections::BTreeMap;

use lanner_profile::Profile;
use rustc_hash::FxHashMap;

use crate::base::file_at;
use crate::observe::logs::names::plain;
use crate::observe::logs::tally::{Identity, Tally};

/// Its time is that of the method that it runs.
const INTERPRETER: &str = "lanner_vm::execute::interpreter::";

/// Each address is a function of its own so far. Those within one symbol become one.
pub fn name_all(profile: &mut Profile, tally: &Tally) {
    let address = |(identity, index): (&Identity, usize)| {
        if let Identity::Address(pc) = identity { Some((*pc, index)) } else { None }
    };
    // In order, so that each library's symbols are read once.
    let addresses: BTreeMap<usize, usize> = tally.functions.keys().zip(0..).filter_map(address).collect();
    let (mut by_name, mut same) = (FxHashMap::default(), FxHashMap::default());
    for (address, index) in addresses {
        profile.functions[index].name = name_at(address);
        same.insert(index, *by_name.entry(profile.functions[index].name.clone()).or_insert(index));
    }
    for frame in &mut profile.frames {
        frame.function = same.get(&frame.function).copied().unwrap_or(frame.function);
    }
    for index in 0..profile.time.len() {
        let node = profile.time[index];
        if let Some(caller) = node.caller.filter(|_| profile.function_of(node.frame).name.starts_with(INTERPRETER)) {
            profile.time[caller].weight += std::mem::take(&mut profile.time[index].weight);
        }
    }
}

/// The function, or else the file.
fn name_at(address: usize) -> String {
    let mut outermost = None;
    // It takes any address for that of a return, and looks one byte before it.
    backtrace::resolve((address + 1) as *mut _, |symbol| outermost = symbol.name().map(|name| format!("{name:#}")));
    let file = || file_at(address).map(|(path, _)| format!("[{}]", path.rsplit('/').next().unwrap_or_default()));
    plain(outermost.or_else(file).unwrap_or_else(|| "[native code]".into()))
}
