//! Follows what each home holds through the function. A statepoint keeps current only the homes that its site lists.

use lanner_bytecode::Kind;
use rustc_hash::FxHashMap;

use super::is_statepoint;
use crate::ir::{Function, HOMES, Node, Opcode, Scalar};
use crate::lower::{SitePlan, Tables};
use crate::ssa::Graph;

/// The homes of one site.
#[derive(Default)]
pub struct SiteHomes {
    pub roots: Vec<u32>,
    /// Those that its frame state reads.
    pub state: Vec<(u32, Content)>,
    /// A guard's exit, where no collection comes before the state is read.
    pub is_exit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    /// A current one, on every path.
    Reference,
    Number,
    Unusable,
}

/// By home.
type Contents = Vec<Content>;

pub fn homes_by_site(graph: &Graph, tables: &Tables) -> Vec<SiteHomes> {
    let of_site = |&SitePlan { state, instruction, .. }: &SitePlan| {
        let content = |value| if graph.kind(value) == Kind::Ref { Content::Reference } else { Content::Number };
        let operands = graph.state_operands(state).into_iter();
        SiteHomes {
            roots: instruction.map_or(&[][..], |it| tables.homes.roots_at(it)).to_vec(),
            state: operands.filter_map(|value| Some((tables.homes.slot(value)?, content(value)))).collect(),
            is_exit: instruction.is_none_or(|it| !graph[it].op.is_safepoint()),
        }
    };
    tables.sites.iter().map(of_site).collect()
}

pub fn check(function: &Function, sites: &[SiteHomes]) -> Result<(), String> {
    let mut at_start: Vec<Option<Contents>> = vec![None; function.blocks.len()];
    at_start[0] = Some(Contents::new());
    let mut pending = std::collections::BTreeSet::from([0]);
    // Contents only get worse from one round to the next, so a fault in any round is a fault.
    while let Some(index) = pending.pop_first() {
        let mut contents = at_start[index].clone().unwrap_or_default();
        function.blocks[index].instructions.iter().try_for_each(|&node| follow(node, &mut contents, sites))?;
        for &next in &function.blocks[index].successors {
            let merged = at_start[next].as_ref().map_or_else(|| contents.clone(), |earlier| meet(earlier, &contents));
            if at_start[next].as_ref() != Some(&merged) {
                at_start[next] = Some(merged);
                pending.insert(next);
            }
        }
    }
    Ok(())
}

fn meet(first: &Contents, second: &Contents) -> Contents {
    first.iter().zip(second).map(|(&first, &second)| if first == second { first } else { Content::Unusable }).collect()
}

/// The home that a pointer is the address of, on every path. Copying a block leaves a phi of equal addresses.
fn home_at(pointer: Node) -> Option<u32> {
    if pointer.shape().scalar != Scalar::Pointer {
        return None;
    }
    let (mut pending, mut seen, mut found) = (vec![(pointer, 0)], FxHashMap::default(), None);
    while let Some((pointer, beyond)) = pending.pop() {
        let (origin, offset) = pointer.origin();
        let offset = offset + beyond;
        match seen.insert(origin, offset) {
            Some(earlier) if earlier == offset => {}
            None if origin.is(Opcode::LLVMPHI) => pending.extend(origin.incoming().map(|way| (way.0, offset))),
            None if origin.is(Opcode::LLVMAlloca) && origin.name_starts_with(HOMES) => found = Some(offset as u32 / 8),
            _ => return None,
        }
    }
    found
}

fn expect(contents: &Contents, home: u32, wanted: Content, user: Node) -> Result<(), String> {
    match contents.get(home as usize) == Some(&wanted) {
        true => Ok(()),
        false => Err(format!("home {home} may hold no current {wanted:?} at {user}")),
    }
}

fn follow(node: Node, contents: &mut Contents, sites: &[SiteHomes]) -> Result<(), String> {
    if is_statepoint(node) {
        let site = node.operands().next().and_then(Node::as_integer).and_then(|id| sites.get(id as usize));
        return pass_statepoint(node, contents, site.ok_or_else(|| format!("{node} has no site"))?);
    }
    let Some((access, first)) = node.as_access().and_then(|access| Some((access, home_at(access.address)?))) else {
        let hides_home =
            home_at(node).is_none() && !node.is(Opcode::LLVMCall) && node.operands().any(|it| home_at(it).is_some());
        return if hides_home { Err(format!("the use of a home by {node} cannot be followed")) } else { Ok(()) };
    };
    let shape = access.value.shape();
    let content = if shape.scalar == Scalar::Reference { Content::Reference } else { Content::Number };
    let mut homes = first..first + shape.size().div_ceil(8);
    if node.is(Opcode::LLVMLoad) {
        return homes.try_for_each(|home| expect(contents, home, content, node));
    }
    contents.resize(contents.len().max(homes.end as usize), Content::Unusable);
    contents[first as usize..homes.end as usize].fill(content);
    Ok(())
}

fn pass_statepoint(node: Node, contents: &mut Contents, site: &SiteHomes) -> Result<(), String> {
    site.roots.iter().try_for_each(|&home| expect(contents, home, Content::Reference, node))?;
    for (home, content) in (0..).zip(contents.iter_mut()) {
        if *content == Content::Reference && !site.is_exit && !site.roots.contains(&home) {
            *content = Content::Unusable;
        }
    }
    site.state.iter().try_for_each(|&(home, content)| expect(contents, home, content, node))
}
