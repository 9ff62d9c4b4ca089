//! A study: the profile of one method and of all that it calls, with each callee kept apart by its chain of callers.
//!
//! The interpreter gathers it in short *bursts*, and level 4 reads it once those are over.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::Pc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::class::ClassRef;
use super::method::MethodRef;
use super::profile::Receivers;

/// A burst takes calls of the studied method for so many steps, and then lets the last call run on for a while.
const STEPS_FOR_NEW_CALLS: u64 = 1000;
const MOST_STEPS_IN_BURST: u64 = 20_000;
const MOST_CONTEXTS: usize = 20_000;
/// Level 4 inlines no deeper.
const MOST_DEPTH: usize = 64;
/// A method that is in its own chain so often goes on in its outermost context, so that all of a recursion counts.
const MOST_REPEATS: usize = 3;
/// A context's further calls in one burst run compiled, which leaves the burst to those that are seen less.
const MOST_CALLS_IN_BURST: u32 = 50;

/// How often classes have been unloaded.
static UNLOADINGS: AtomicU64 = AtomicU64::new(0);

/// A study keeps nothing loaded, so none that exists can be read after this.
pub(crate) fn outdate_all() {
    UNLOADINGS.fetch_add(1, Relaxed);
}

/// One method, as called through one chain of calls from the studied one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(u32);

impl Context {
    pub const ROOT: Context = Context(0);
}

struct Node {
    /// An address, since the method may have been unloaded.
    method: u32,
    caller: Option<Context>,
    /// In how many bursts it has run, the last of those, and its calls in that one.
    bursts: u32,
    last_burst: u32,
    calls: u32,
}

#[derive(Default)]
struct Site {
    edges: SmallVec<[u64; 2]>,
    /// `None` is null.
    classes: SmallVec<[(Option<ClassRef>, u64); 1]>,
}

pub struct Study {
    nodes: Vec<Node>,
    sites: FxHashMap<(Context, Pc), Site>,
    callees: FxHashMap<(Context, Pc, u32), Context>,
    burst: u32,
    /// The calls, branches and classes that it has counted, and their number when this burst began.
    steps: u64,
    burst_start: Option<u64>,
    unloadings: u64,
    has_recursed: bool,
}

impl Study {
    pub fn new(subject: MethodRef) -> Study {
        let (sites, callees, unloadings) = (FxHashMap::default(), FxHashMap::default(), UNLOADINGS.load(Relaxed));
        let (nodes, has_recursed) = (Vec::new(), false);
        let mut study =
            Study { nodes, sites, callees, burst: 0, steps: 0, burst_start: None, unloadings, has_recursed };
        study.add_node(subject, None);
        study
    }

    /// The classes that it has seen may have been unloaded.
    pub fn is_outdated(&self) -> bool {
        self.unloadings != UNLOADINGS.load(Relaxed)
    }

    pub fn begin_burst(&mut self) {
        (self.burst, self.burst_start) = (self.burst + 1, Some(self.steps));
    }

    pub fn end_burst(&mut self) {
        self.burst_start = None;
    }

    fn burst_is_within(&self, steps: u64) -> bool {
        self.burst_start.is_some_and(|start| self.steps - start < steps)
    }

    pub fn takes_calls(&self) -> bool {
        self.burst_is_within(STEPS_FOR_NEW_CALLS)
    }

    pub fn is_in_burst(&self) -> bool {
        self.burst_is_within(MOST_STEPS_IN_BURST)
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn step(&mut self) {
        self.steps += 1;
    }

    fn add_node(&mut self, method: MethodRef, caller: Option<Context>) -> Context {
        self.nodes.push(Node { method: method.address(), caller, bursts: 0, last_burst: 0, calls: 0 });
        Context(self.nodes.len() as u32 - 1)
    }

    fn node(&self, context: Context) -> &Node {
        &self.nodes[context.0 as usize]
    }

    /// Whether this is the studied method, and has been seen to call itself.
    pub fn is_recursive_subject(&self, method: MethodRef) -> bool {
        self.has_recursed && self.node(Context::ROOT).method == method.address()
    }

    /// Gives its calls in this burst.
    pub fn count_call(&mut self, context: Context) -> u32 {
        self.step();
        let node = &mut self.nodes[context.0 as usize];
        if std::mem::replace(&mut node.last_burst, self.burst) != self.burst {
            (node.bursts, node.calls) = (node.bursts + 1, 0);
        }
        node.calls += 1;
        node.calls
    }

    /// The context of a call, unless that is not to be followed.
    pub fn follow_call(&mut self, caller: Context, pc: Pc, callee: MethodRef) -> Option<Context> {
        let context = self.callee(caller, pc, callee).or_else(|| self.add_callee(caller, pc, callee))?;
        let is_recursion = context.0 <= caller.0;
        (self.count_call(context) <= MOST_CALLS_IN_BURST || is_recursion).then_some(context)
    }

    fn add_callee(&mut self, caller: Context, pc: Pc, callee: MethodRef) -> Option<Context> {
        let chain: Vec<Context> = std::iter::successors(Some(caller), |&it| self.node(it).caller).collect();
        let repeats: Vec<Context> =
            chain.iter().copied().filter(|&it| self.node(it).method == callee.address()).collect();
        self.has_recursed |= repeats.last() == Some(&Context::ROOT);
        let context = match repeats.last() {
            Some(&outermost) if repeats.len() >= MOST_REPEATS && !callee.hints.lambda_form => outermost,
            _ if chain.len() >= MOST_DEPTH || self.nodes.len() >= MOST_CONTEXTS => return None,
            _ => self.add_node(callee, Some(caller)),
        };
        self.callees.insert((caller, pc, callee.address()), context);
        Some(context)
    }

    pub fn count_edge(&mut self, context: Context, pc: Pc, edge: usize) {
        self.step();
        let edges = &mut self.sites.entry((context, pc)).or_default().edges;
        edges.resize(edges.len().max(edge + 1), 0);
        edges[edge] += 1;
    }

    /// `None` is null.
    pub fn count_class(&mut self, context: Context, pc: Pc, class: Option<ClassRef>) {
        self.step();
        let classes = &mut self.sites.entry((context, pc)).or_default().classes;
        match classes.iter_mut().find(|row| row.0 == class) {
            Some(row) => row.1 += 1,
            None => classes.push((class, 1)),
        }
    }

    pub fn callee(&self, caller: Context, pc: Pc, callee: MethodRef) -> Option<Context> {
        self.callees.get(&(caller, pc, callee.address())).copied()
    }

    /// In how many bursts the context has run.
    pub fn bursts_of(&self, context: Context) -> u32 {
        self.node(context).bursts
    }

    /// Edges that were never taken may be missing from the end.
    pub fn edges(&self, context: Context, pc: Pc) -> &[u64] {
        self.sites.get(&(context, pc)).map_or(&[], |site| &site.edges)
    }

    /// The caller keeps a collection from unloading the classes meanwhile.
    pub fn receivers(&self, context: Context, pc: Pc) -> Receivers {
        let mut seen = Receivers::default();
        let site = self.sites.get(&(context, pc)).filter(|_| !self.is_outdated());
        for &(class, count) in site.iter().flat_map(|site| &site.classes) {
            match class {
                Some(class) => seen.classes.push((class, count)),
                None => seen.nulls = count,
            }
        }
        seen.classes.sort_by_key(|row| std::cmp::Reverse(row.1));
        seen
    }
}
