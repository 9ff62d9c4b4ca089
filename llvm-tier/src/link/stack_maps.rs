//! Reads LLVM's stack maps (version 3) into the VM's sites.
//!
//! A statepoint's locations are its convention, its flags, a count, that many values of the frame state, and then pairs
//! of a reference and a pointer derived from it.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::{Bailout, Constant, Location, Removed, Roots, Scope, Site, StackSlot, VirtualObject};

use super::malformed;
use crate::lower::{SitePlan, Tables};
use crate::ssa::{Graph, Op, Place, Shape, Value};

const VERSION: u64 = 3;
const FUNCTION_RECORD_SIZE: usize = 24;
const LIVE_OUT_SIZE: usize = 4;
const DWARF_RBP: u16 = 6;
const DWARF_RSP: u16 = 7;

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    constants: Vec<u64>,
}

impl Reader<'_> {
    fn number(&mut self, size: usize) -> Result<u64, Bailout> {
        let bytes =
            self.bytes.get(self.position..self.position + size).ok_or_else(|| malformed("a stack map is cut off"))?;
        self.position += size;
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn numbers<const N: usize>(&mut self, sizes: [usize; N]) -> Result<[u64; N], Bailout> {
        let mut numbers = [0; N];
        for (number, size) in numbers.iter_mut().zip(sizes) {
            *number = self.number(size)?;
        }
        Ok(numbers)
    }

    /// With the size of what lies there.
    fn location(&mut self) -> Result<(Location, i32), Bailout> {
        let [kind, _, size, register, _, offset] = self.numbers([1, 1, 2, 2, 2, 4])?;
        let (register, offset) = (register as u16, offset as i32);
        let location = match (kind, register, self.constants.get(offset as usize)) {
            (1, ..) => Location::Register(register),
            // Kind 2 is the address of a slot, and kind 3 its content. Only the area of the homes is the first.
            (2 | 3, DWARF_RBP, _) => Location::Stack(StackSlot::FromRbp(offset)),
            (2 | 3, DWARF_RSP, _) => Location::Stack(StackSlot::FromRsp(offset)),
            (4, ..) => Location::Constant(i64::from(offset) as u64),
            (5, _, Some(&bits)) => Location::Constant(bits),
            _ => return Err(malformed(format!("a stack map has a location of kind {kind} in register {register}"))),
        };
        Ok((location, size as i32))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }
}

/// `entry` is the function's offset in the code. The sites come in order of address.
pub fn parse(bytes: &[u8], entry: u32, graph: &Graph, tables: &Tables) -> Result<Vec<Site>, Bailout> {
    let mut reader = Reader { bytes, position: 0, constants: Vec::new() };
    let [version, _, functions, constants, records] = reader.numbers([1, 3, 4, 4, 4])?;
    if version != VERSION || functions != 1 {
        return Err(malformed(format!("its stack maps are of version {version}, for {functions} functions")));
    }
    reader.position += FUNCTION_RECORD_SIZE;
    reader.constants = (0..constants).map(|_| reader.number(8)).collect::<Result<_, _>>()?;
    let mut sites = Vec::new();
    for _ in 0..records {
        let [id, offset, _, count] = reader.numbers([8, 4, 2, 2])?;
        let locations: Vec<_> = (0..count).map(|_| reader.location()).collect::<Result<_, _>>()?;
        reader.align();
        let [_, live_outs] = reader.numbers([2, 2])?;
        reader.position += live_outs as usize * LIVE_OUT_SIZE;
        reader.align();
        sites.push(site(graph, tables, id as usize, entry + offset as u32, &locations)?);
    }
    sites.sort_by_key(|site| site.return_offset);
    Ok(sites)
}

fn site(
    graph: &Graph,
    tables: &Tables,
    id: usize,
    return_offset: u32,
    locations: &[(Location, i32)],
) -> Result<Site, Bailout> {
    let &SitePlan { state, on_exception, instruction } =
        tables.sites.get(id).ok_or_else(|| malformed("a call has no frame state"))?;
    let homes = &tables.homes;
    let (operands, vectors) = (homes.listed(graph, state), homes.spilled_vectors(graph, state));
    let count = operands.len() + usize::from(homes.count > 0);
    let (values, pairs) = match locations {
        [_, _, (Location::Constant(listed), _), rest @ ..] if *listed == count as u64 && rest.len() >= count => {
            rest.split_at(count)
        }
        _ => return Err(malformed("a stack map does not match its frame state")),
    };
    let area = match values.get(operands.len()) {
        Some(&(Location::Stack(area), _)) => area,
        None => StackSlot::FromRbp(0),
        Some(other) => return Err(malformed(format!("the homes are in {other:?}"))),
    };
    let home = |slot: u32| shifted(area, 8 * slot as i32);
    let mut roots = roots(pairs)?;
    roots.extend(instruction.iter().flat_map(|&it| homes.roots_at(it)).map(|&slot| (home(slot), home(slot))));
    for (&value, (location, _)) in operands.iter().zip(values) {
        let is_rooted = |slot: &StackSlot| roots.iter().any(|pair| pair.1 == *slot);
        let is_safe =
            matches!(location, Location::Constant(0)) || matches!(location, Location::Stack(slot) if is_rooted(slot));
        if graph.kind(value) == Kind::Ref && !is_safe {
            return Err(malformed(format!("a frame state has a reference in {location:?}, which is no root")));
        }
    }
    let (objects, locks) = (&graph[state].removed.objects, &graph[state].removed.locks);
    let locate = |value: Value| match graph[value].op {
        Op::Constant(Constant::Bits(bits)) => Location::Constant(bits),
        Op::Constant(Constant::Null) => Location::Constant(0),
        Op::Constant(Constant::Object(object)) => Location::Object(object.slot),
        Op::Virtual(_) => {
            Location::Virtual(objects.iter().position(|it| it.0 == value).expect("the state lists it") as u32)
        }
        _ if let Some(slot) = homes.slot(value) => Location::Stack(home(slot)),
        _ => values[operands.binary_search(&value).expect("it is an operand")].0,
    };
    let describe = |(object, contents): &(Value, Vec<(Place, Value)>)| {
        let Op::Virtual(form) = graph[*object].op else { return None };
        let parts = |&(place, value): &(Place, Value)| match vectors.iter().find(|spilled| spilled.0 == value) {
            Some(&(_, shape, slot)) => pieces(place, shape, home(slot)),
            None => vec![(place.offset(), place.ty(), locate(value))],
        };
        let contents = contents.iter().filter(|it| !graph.is_zero(it.1)).flat_map(parts);
        Some(VirtualObject { form, contents: contents.collect() })
    };
    let removed = (!objects.is_empty() || !locks.is_empty()).then(|| {
        let locks = locks.iter().map(|&(position, object)| (position, locate(object))).collect();
        Box::new(Removed { objects: objects.iter().filter_map(describe).collect(), locks })
    });
    let mut scopes: Vec<Scope> = (graph.frames(state))
        .map(|frame| Scope {
            method: frame.method,
            pc: frame.pc,
            locks: frame.locks,
            depth: frame.depth,
            values: frame.values.iter().map(|&(slot, value)| (slot, locate(value))).collect(),
        })
        .collect();
    scopes.reverse();
    let (continuation, roots) = (graph[state].continuation, Roots::Pairs(roots.into()));
    Ok(Site { return_offset, scopes: scopes.into(), continuation, on_exception, roots, removed })
}

/// To the VM, the lanes of a vector are some longs, or the few bytes of a short mask.
fn pieces(place: Place, shape: Shape, start: StackSlot) -> Vec<(u32, Type, Location)> {
    let ty = if shape.bytes() < 8 { Type::Byte } else { Type::Long };
    let piece = |offset: usize| (place.offset() + offset as u32, ty, Location::Stack(shifted(start, offset as i32)));
    (0..shape.bytes()).step_by(ty.size()).map(piece).collect()
}

fn shifted(slot: StackSlot, by: i32) -> StackSlot {
    match slot {
        StackSlot::FromRbp(offset) => StackSlot::FromRbp(offset + by),
        StackSlot::FromRsp(offset) => StackSlot::FromRsp(offset + by),
    }
}

/// A pair may hold vectors of references. One whose base is a constant is outside the heap.
///
/// LLVM lists a base by itself only if the code uses it again. But a second collection at the same call reads it too.
fn roots(locations: &[(Location, i32)]) -> Result<Vec<(StackSlot, StackSlot)>, Bailout> {
    let mut roots = Vec::new();
    for pair in locations.chunks(2) {
        match *pair {
            [(Location::Stack(base), size), (Location::Stack(derived), derived_size)] if size == derived_size => {
                for by in (0..size).step_by(8) {
                    let (base, derived) = (shifted(base, by), shifted(derived, by));
                    for root in [(base, base), (base, derived)] {
                        if !roots.contains(&root) {
                            roots.push(root);
                        }
                    }
                }
            }
            [(Location::Constant(_), _), _] | [_, (Location::Constant(_), _)] => {}
            _ => return Err(malformed(format!("a stack map has the root {pair:?}"))),
        }
    }
    Ok(roots)
}
