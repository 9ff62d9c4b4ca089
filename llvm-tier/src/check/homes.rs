//! Follows what each home holds through the function. A statepoint keeps current only the homes that its site lists.

use lanner_bytecode::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_statepoint;
use crate::ir::{Access, Block, Function, HOMES, Node, Opcode, Scalar};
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

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Content {
    /// A current one, on every path.
    Reference,
    Number,
    Unusable,
}

impl Content {
    fn of(value: Node) -> Content {
        if value.shape().scalar == Scalar::Reference { Content::Reference } else { Content::Number }
    }
}

/// Phis and selects of addresses, a home's among them. LLVM makes one where it merges loads, as of a home and a constant.
type Choices<'m> = FxHashSet<Node<'m>>;

#[derive(Clone, Default, PartialEq)]
struct Contents<'m> {
    homes: Vec<Content>,
    /// What a load through a choice may read, whichever address was picked.
    chosen: FxHashSet<(Node<'m>, Content)>,
}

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
    let choices = find_choices(function);
    let mut at_start: Vec<Option<Contents>> = vec![None; function.blocks.len()];
    at_start[0] = Some(Contents::default());
    let mut pending = std::collections::BTreeSet::from([0]);
    // Contents only get worse from one round to the next, so a fault in any round is a fault.
    while let Some(index) = pending.pop_first() {
        let block = &function.blocks[index];
        let mut contents = at_start[index].clone().unwrap_or_default();
        for &node in &block.instructions {
            contents.follow(node, &choices, sites)?;
        }
        for &next in &block.successors {
            let mut merged = contents.along_edge(block, &function.blocks[next], &choices);
            if let Some(earlier) = &at_start[next] {
                merged.meet(earlier);
            }
            if at_start[next].as_ref() != Some(&merged) {
                at_start[next] = Some(merged);
                pending.insert(next);
            }
        }
    }
    Ok(())
}

fn find_choices<'m>(function: &Function<'m>) -> Choices<'m> {
    let is_merge = |node: &Node| node.is(Opcode::LLVMPHI) || node.is(Opcode::LLVMSelect);
    let is_candidate = |node: &Node| node.shape().scalar == Scalar::Pointer && home_at(*node).is_none();
    let candidates: Vec<Node> = function.instructions().filter(is_merge).filter(is_candidate).collect();
    let mut choices = Choices::default();
    while let Some(&choice) =
        candidates.iter().find(|&it| !choices.contains(it) && it.operands().any(|way| may_be_home(way, &choices)))
    {
        choices.insert(choice);
    }
    choices
}

fn may_be_home(pointer: Node, choices: &Choices) -> bool {
    choices.contains(&pointer) || home_at(pointer).is_some()
}

/// Each home that a choice may be the address of.
fn homes_among<'m>(choice: Node<'m>, choices: &Choices<'m>) -> Vec<u32> {
    let (mut pending, mut seen, mut homes) = (vec![choice], FxHashSet::default(), Vec::new());
    while let Some(pointer) = pending.pop() {
        homes.extend(home_at(pointer));
        if choices.contains(&pointer) && seen.insert(pointer) {
            pending.extend(pointer.operands());
        }
    }
    homes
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

impl<'m> Contents<'m> {
    fn meet(&mut self, other: &Contents<'m>) {
        let both = |(&first, &second): (&Content, &Content)| if first == second { first } else { Content::Unusable };
        self.homes = self.homes.iter().zip(&other.homes).map(both).collect();
        self.chosen.retain(|entry| other.chosen.contains(entry));
    }

    fn holds(&self, home: u32, wanted: Content) -> bool {
        self.homes.get(home as usize) == Some(&wanted)
    }

    fn expect(&self, home: u32, wanted: Content, user: Node) -> Result<(), String> {
        match self.holds(home, wanted) {
            true => Ok(()),
            false => Err(format!("home {home} may hold no current {wanted:?} at {user}")),
        }
    }

    /// Memory that is no home is not this check's concern.
    fn may_read(&self, pointer: Node<'m>, wanted: Content, choices: &Choices<'m>) -> bool {
        match home_at(pointer) {
            Some(home) => self.holds(home, wanted),
            None if !choices.contains(&pointer) || self.chosen.contains(&(pointer, wanted)) => true,
            None => homes_among(pointer, choices).into_iter().all(|home| self.holds(home, wanted)),
        }
    }

    /// `choice` is now one of `ways`, which are judged by the contents `before`.
    fn choose(&mut self, choice: Node<'m>, ways: &[Node<'m>], before: &Contents<'m>, choices: &Choices<'m>) {
        for content in [Content::Reference, Content::Number] {
            match ways.iter().all(|&way| before.may_read(way, content, choices)) {
                true => self.chosen.insert((choice, content)),
                false => self.chosen.remove(&(choice, content)),
            };
        }
    }

    /// A phi's home needs to be current only on the edge that picks it.
    fn along_edge(&self, from: &Block<'m>, to: &Block<'m>, choices: &Choices<'m>) -> Contents<'m> {
        let mut after = self.clone();
        for &phi in to.instructions.iter().filter(|&it| it.is(Opcode::LLVMPHI) && choices.contains(it)) {
            let ways: Vec<Node> = phi.incoming().filter(|way| way.1 == from.label).map(|way| way.0).collect();
            after.choose(phi, &ways, self, choices);
        }
        after
    }

    fn follow(&mut self, node: Node<'m>, choices: &Choices<'m>, sites: &[SiteHomes]) -> Result<(), String> {
        if is_statepoint(node) {
            let site = node.operands().next().and_then(Node::as_integer).and_then(|id| sites.get(id as usize));
            return self.pass_statepoint(node, site.ok_or_else(|| format!("{node} has no site"))?, choices);
        }
        if choices.contains(&node) {
            if node.is(Opcode::LLVMSelect) {
                self.choose(node, &Vec::from_iter(node.operands().skip(1)), &self.clone(), choices);
            }
            return Ok(());
        }
        if let Some(access) = node.as_access() {
            if let Some(first) = home_at(access.address) {
                return self.access_homes(access, first);
            }
            if choices.contains(&access.address) && node.is(Opcode::LLVMLoad) && node.shape().size() <= 8 {
                let is_current = self.may_read(access.address, Content::of(node), choices);
                return if is_current { Ok(()) } else { Err(format!("the home that {node} picks may be stale")) };
            }
        }
        let hides_home =
            home_at(node).is_none() && !node.is(Opcode::LLVMCall) && node.operands().any(|it| may_be_home(it, choices));
        if hides_home { Err(format!("the use of a home by {node} cannot be followed")) } else { Ok(()) }
    }

    fn access_homes(&mut self, access: Access, first: u32) -> Result<(), String> {
        let content = Content::of(access.value);
        let mut homes = first..first + access.value.shape().size().div_ceil(8);
        if access.instruction.is(Opcode::LLVMLoad) {
            return homes.try_for_each(|home| self.expect(home, content, access.instruction));
        }
        self.homes.resize(self.homes.len().max(homes.end as usize), Content::Unusable);
        self.homes[first as usize..homes.end as usize].fill(content);
        self.chosen.retain(|entry| entry.1 == content);
        Ok(())
    }

    fn pass_statepoint(&mut self, node: Node, site: &SiteHomes, choices: &Choices<'m>) -> Result<(), String> {
        site.roots.iter().try_for_each(|&home| self.expect(home, Content::Reference, node))?;
        for (home, content) in (0..).zip(&mut self.homes) {
            if *content == Content::Reference && !site.is_exit && !site.roots.contains(&home) {
                *content = Content::Unusable;
            }
        }
        let is_updated = |choice| homes_among(choice, choices).iter().all(|home| site.roots.contains(home));
        self.chosen.retain(|&(choice, content)| content == Content::Number || is_updated(choice));
        site.state.iter().try_for_each(|&(home, content)| self.expect(home, content, node))
    }
}
