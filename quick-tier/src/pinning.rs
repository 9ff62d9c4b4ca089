//! Chooses the locals that are kept in registers, separately for each loop.
//!
//! A pinned local is also always in its frame slot, so a change of choice costs only loads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lanner_bytecode::{Blocks, Bytecode, Instruction, Kind, Pc};

use crate::frame;
use crate::x64::{Operand, RBP, Register};

/// The locals of one region, each with its register. A local may have one register of each class.
#[derive(Clone, Default)]
pub struct Pins(Vec<(usize, Register)>);

impl Pins {
    pub fn register(&self, local: usize, floating: bool) -> Option<Register> {
        self.iter().find(|pin| pin.0 == local && pin.1.is_floating() == floating).map(|pin| pin.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Register)> {
        self.0.iter().copied()
    }

    /// Where the arguments arrive.
    fn of_arguments(arguments: &[Kind]) -> Self {
        let (mut place_of, mut local, mut pins) = (frame::argument_places(RBP, 0), 0, Vec::new());
        for &kind in arguments {
            match place_of(kind) {
                Operand::Register(it) if frame::pins(kind.is_floating()).contains(&it) => pins.push((local, it)),
                _ => {}
            }
            local += kind.slots();
        }
        Pins(pins)
    }

    /// Gives registers to the most used locals. Each keeps the one that it has in the region around.
    fn choose(uses: BTreeMap<(usize, bool), u64>, outer: &Pins) -> Self {
        let mut ranked: Vec<_> = uses.into_iter().collect();
        ranked.sort_by_key(|&(_, weight)| Reverse(weight));
        let mut pins = Vec::new();
        for floating in [false, true] {
            let registers = frame::pins(floating);
            let locals = ranked.iter().filter(|(key, _)| key.1 == floating).map(|(key, _)| key.0).take(registers.len());
            pins.extend(locals.clone().filter_map(|local| Some((local, outer.register(local, floating)?))));
            let free: Vec<_> = registers.iter().copied().filter(|&it| pins.iter().all(|pin| pin.1 != it)).collect();
            pins.extend(locals.filter(|&local| outer.register(local, floating).is_none()).zip(free));
        }
        Pins(pins)
    }
}

pub struct Pinning {
    /// The whole method comes first.
    regions: Vec<Pins>,
    region_of_block: Vec<usize>,
    /// For each target of a backward branch, the last block that branches to it.
    loop_ends: BTreeMap<usize, usize>,
}

impl Pinning {
    pub fn new(code: &Bytecode, blocks: &Blocks, arguments: &[Kind]) -> Self {
        let mut loop_ends = BTreeMap::new();
        for (index, block) in blocks.all.iter().enumerate() {
            loop_ends.extend(block.successors.iter().filter(|&&next| next <= index).map(|&header| (header, index)));
        }
        let span = |first: usize, last: usize| blocks.all[first].start..blocks.all[last].end;
        let uses = |pcs: std::ops::Range<Pc>| {
            let mut uses = BTreeMap::new();
            for pc in pcs {
                let key = match code.at(pc) {
                    Instruction::Load(kind, local) | Instruction::Store(kind, local) => {
                        (local.into(), kind.is_floating())
                    }
                    Instruction::Increment(local, _) => (local.into(), false),
                    _ => continue,
                };
                *uses.entry(key).or_default() += 1;
            }
            uses
        };
        let mut regions = vec![Pins::choose(uses(span(0, blocks.all.len() - 1)), &Pins::of_arguments(arguments))];
        let mut region_of_block = vec![0; blocks.all.len()];
        // An inner loop starts after its outer one, so it is painted over it.
        for (&header, &last) in &loop_ends {
            regions.push(Pins::choose(uses(span(header, last)), &regions[region_of_block[header]]));
            region_of_block[header..=last].fill(regions.len() - 1);
        }
        Pinning { regions, region_of_block, loop_ends }
    }

    pub fn in_block(&self, block: usize) -> &Pins {
        &self.regions[self.region_of_block[block]]
    }

    pub fn is_loop_header(&self, block: usize) -> bool {
        self.loop_ends.contains_key(&block)
    }
}
