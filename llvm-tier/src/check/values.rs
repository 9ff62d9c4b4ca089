//! A statepoint gives a new value for each reference that it relocates, so no older one may be used after it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_statepoint;
use crate::ir::{Function, Node, Opcode, Scalar};

/// A block's index, and an instruction's within it.
type Position = (usize, usize);

pub fn check(function: &Function) -> Result<(), String> {
    let mut positions: FxHashMap<Node, Position> = FxHashMap::default();
    for (index, block) in function.blocks.iter().enumerate() {
        positions.extend(block.instructions.iter().enumerate().map(|(place, &node)| (node, (index, place))));
    }
    let addresses = addresses(function);
    let moves = |value: Node| {
        let is_variable = value.is_argument() || value.opcode().is_some();
        (is_variable && value.shape().scalar == Scalar::Reference) || addresses.contains(&value)
    };
    for node in function.instructions() {
        let end_of = |label| (function.indices[&label], function.blocks[function.indices[&label]].instructions.len());
        let uses: Vec<(Node, Position)> = match node.is(Opcode::LLVMPHI) {
            true => node.incoming().map(|(value, label)| (value, end_of(label))).collect(),
            false => node.operands().map(|value| (value, positions[&node])).collect(),
        };
        for (value, position) in uses.into_iter().filter(|used| moves(used.0)) {
            if let Some(statepoint) = statepoint_between(function, value, position) {
                return Err(format!("{value} is used by {node} after {statepoint}, which has not relocated it"));
            }
        }
        check_roots(node)?;
    }
    Ok(())
}

/// The numbers that are computed from the address of an object, or that one is decoded from.
fn addresses<'m>(function: &Function<'m>) -> FxHashSet<Node<'m>> {
    let is_decoded = |node: &Node| node.is(Opcode::LLVMIntToPtr) && node.shape().scalar == Scalar::Reference;
    let is_step =
        |node: &Node| [Opcode::LLVMShl, Opcode::LLVMZExt, Opcode::LLVMExtractValue].iter().any(|&it| node.is(it));
    let steps = |node: Node<'m>| {
        std::iter::successors(node.operands().next(), move |step| step.operands().next().filter(|_| is_step(step)))
    };
    let mut found: FxHashSet<_> = function.instructions().filter(is_decoded).flat_map(steps).collect();
    loop {
        let count = found.len();
        for node in function.instructions() {
            let is_address = match node.opcode() {
                Some(Opcode::LLVMPtrToInt) => node.operands().any(|it| it.shape().scalar == Scalar::Reference),
                Some(Opcode::LLVMLoad | Opcode::LLVMStore | Opcode::LLVMICmp | Opcode::LLVMCall) => false,
                // What an atomic access finds is an address only if it is decoded.
                Some(Opcode::LLVMAtomicCmpXchg | Opcode::LLVMAtomicRMW | Opcode::LLVMExtractValue) => false,
                // Its place in a cache line leads to no object.
                Some(Opcode::LLVMAnd) if node.operands().any(|it| it.as_integer() == Some(63)) => false,
                _ => node.operands().any(|operand| found.contains(&operand)),
            };
            if is_address {
                found.insert(node);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

/// Searches each path back from a use to the value's definition.
fn statepoint_between<'m>(function: &Function<'m>, value: Node<'m>, used: Position) -> Option<Node<'m>> {
    let (mut pending, mut seen) = (vec![used], FxHashSet::default());
    while let Some((index, end)) = pending.pop() {
        let block = &function.blocks[index];
        match block.instructions[..end].iter().rfind(|&&node| node == value || is_statepoint(node)) {
            Some(&found) if found != value => return Some(found),
            Some(_) => {}
            None => {
                for &earlier in &block.predecessors {
                    if seen.insert(earlier) {
                        pending.push((earlier, function.blocks[earlier].instructions.len()));
                    }
                }
            }
        }
    }
    None
}

/// What a statepoint gives the collector is defined, and what it calls a base points to an object's start.
fn check_roots(node: Node) -> Result<(), String> {
    if node.calls("llvm.experimental.gc.relocate") {
        let operands: Vec<Node> = node.operands().collect();
        let base = operands[1].as_integer().and_then(|it| operands[0].bundle("gc-live").get(it as usize).copied());
        if base.is_none_or(|base| base.is(Opcode::LLVMGetElementPtr)) {
            return Err(format!("{node} has no object for its base"));
        }
    }
    let mut pending =
        if is_statepoint(node) { [node.bundle("gc-live"), node.bundle("deopt")].concat() } else { Vec::new() };
    pending.retain(|root| root.shape().scalar == Scalar::Reference);
    let mut seen: FxHashSet<Node> = FxHashSet::default();
    while let Some(root) = pending.pop() {
        if root.is_undefined() {
            return Err(format!("{node} may give the collector an undefined reference"));
        }
        for (value, _) in root.incoming() {
            if seen.insert(value) {
                pending.push(value);
            }
        }
    }
    Ok(())
}
