//! Names the native functions that samples have met.

use std::collections::BTreeMap;
use std::fs::File;

use ::object::read::elf::ElfFile64;
use ::object::{LittleEndian, Object, ReadCache};
use cpp_demangle::DemangleOptions;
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
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (pc, index) in tally.functions.keys().zip(0..).filter_map(address) {
        by_file.entry(file_at(pc)).or_default().push((pc, index));
    }
    let (mut by_name, mut same) = (FxHashMap::default(), FxHashMap::default());
    for (file, addresses) in by_file {
        let (path, start) = file.unwrap_or(("native code".into(), 0));
        let symbols = symbols_at(&path, start, addresses.iter().map(|it| it.0)).unwrap_or_default();
        for (pc, index) in addresses {
            let of_file = || format!("[{}]", path.rsplit('/').next().unwrap_or_default());
            let name = plain(symbols.get(&pc).cloned().unwrap_or_else(of_file));
            same.insert(index, *by_name.entry(name.clone()).or_insert(index));
            profile.functions[index].name = name;
        }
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

/// Those of the addresses that are in a function which the file lists. It is mapped at `start`.
fn symbols_at(path: &str, start: usize, addresses: impl Iterator<Item = usize>) -> Option<FxHashMap<usize, String>> {
    // The executable goes by the name that it was started with.
    let is_own = file_at(name_all as *const () as usize).is_some_and(|own| own.1 == start);
    let file = ReadCache::new(File::open(if is_own { "/proc/self/exe" } else { path }).ok()?);
    let symbols = ElfFile64::<LittleEndian, _>::parse(&file).ok()?.symbol_map();
    Some(addresses.filter_map(|pc| Some((pc, demangle(symbols.containing((pc - start) as u64)?.name())))).collect())
}

fn demangle(name: &str) -> String {
    let of_rust = rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
    let of_cpp =
        || cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&DemangleOptions::new().no_params()).ok();
    of_rust.or_else(of_cpp).unwrap_or_else(|| name.into())
}
