//! The samples of `-XX:Profile` so far, as trees of stacks. It keeps text, since a method may be unloaded.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use lanner_profile::{Frame, Function, Kind, Node, Profile};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::names::{self, MethodKey, plain};
use crate::base::Activity;
use crate::code::notes::source_name;
use crate::event::{Sample, SampledFrame, Weight};
use crate::model::{BodyRef, ClassRef, MethodRef, RevisionRef};

/// In bytes.
const LARGEST_SMALL_METHOD: u32 = 35;

pub static TALLY: Lazy<Mutex<Tally>> = Lazy::new(Mutex::default);

/// What tells functions apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Method(MethodKey),
    Named(Kind, String),
    /// An instruction of native code. Finding its symbol takes long, so that waits for the end.
    Address(usize),
}

/// Each stack's weight, by its caller and its frame.
#[derive(Default)]
struct Tree(IndexMap<(Option<usize>, usize), u64, FxBuildHasher>);

#[derive(Default)]
pub struct Tally {
    pub functions: IndexMap<Identity, Function, FxBuildHasher>,
    frames: IndexSet<Frame, FxBuildHasher>,
    time: Tree,
    samples: u64,
    allocation: Tree,
    /// For the classes that are still loaded: the index of each method that has been met, and of each frame in it.
    loaded: FxHashMap<ClassRef, Loaded>,
}

#[derive(Default)]
struct Loaded {
    methods: FxHashMap<MethodRef, usize>,
    frames: FxHashMap<SampledFrame, usize>,
}

/// The share of the sampled time that had a method, or one of its lines, on their stack.
#[derive(Default)]
pub struct Shares(Option<FxHashMap<(MethodKey, Option<u16>), f64>>);

fn is_small(method: MethodRef) -> bool {
    let has_no_loop = |body: BodyRef| body.analysis().blocks.order.loop_headers.iter().next().is_none();
    method.bytecode_size <= LARGEST_SMALL_METHOD && method.body().is_some_and(has_no_loop)
}

impl Tree {
    fn add(&mut self, outermost_first: impl Iterator<Item = usize>, weight: u64) {
        let enter = |caller, frame| {
            let entry = self.0.entry((caller, frame));
            let index = entry.index();
            entry.or_default();
            Some(index)
        };
        if let Some(leaf) = outermost_first.fold(None, enter) {
            self.0[leaf] += weight;
        }
    }

    fn nodes(&self) -> Vec<Node> {
        self.0.iter().map(|(&(caller, frame), &weight)| Node { caller, frame, weight }).collect()
    }
}

impl Tally {
    pub fn add(&mut self, sample: &Sample) {
        let mut stack: Vec<usize> = Vec::with_capacity(sample.frames.len() + 3);
        stack.extend(sample.is_truncated.then(|| self.named(Kind::Vm, "[outer frames left out]".into())));
        stack.extend(sample.frames.iter().rev().map(|&frame| self.frame(frame)));
        stack.extend(sample.kernel.map(|kernel| self.named(Kind::Kernel, plain(kernel.method_name()))));
        let activity = match sample.activity {
            Activity::QuickCompile => Some("[quick tier]"),
            Activity::OptimizingCompile => Some("[LLVM tier]"),
            Activity::Collection => Some("[collector]"),
            Activity::Ordinary => stack.is_empty().then_some("[other work of the VM]"),
        };
        stack.extend(activity.map(|name| self.named(Kind::Vm, name.into())));
        stack.extend(sample.native_pc.map(|pc| self.leaf(Identity::Address(pc), Kind::Symbol, String::new())));
        match sample.weight {
            Weight::Bytes(bytes, class) => {
                stack.push(self.named(Kind::Class, plain(source_name(class))));
                self.allocation.add(stack.into_iter(), bytes);
            }
            Weight::Millis(millis) => {
                self.samples += 1;
                self.time.add(stack.into_iter(), millis);
            }
        }
    }

    pub fn frame(&mut self, sampled: SampledFrame) -> usize {
        let SampledFrame { method, pc, level, is_inlined } = sampled;
        let Loaded { methods, frames } = self.loaded.entry(method.holder).or_default();
        *frames.entry(sampled).or_insert_with(|| {
            let function = *methods.entry(method).or_insert_with(|| {
                let kind = if method.access.is_native() { Kind::NativeMethod } else { Kind::Java };
                let function = Function {
                    name: plain(method),
                    kind,
                    file: names::source_file(method),
                    is_small: is_small(method),
                    story: None,
                };
                self.functions.insert_full(Identity::Method(MethodKey::of(method)), function).0
            });
            let (line, level) = (method.line_at(method.bci(pc)), level.map(|level| level as u8));
            self.frames.insert_full(Frame { function, line, level, is_inlined }).0
        })
    }

    /// The function whose own cost a sample with these frames is. They come innermost first.
    pub fn owner(&mut self, frames: impl Iterator<Item = SampledFrame>) -> Option<usize> {
        let indices: Vec<usize> = frames.map(|frame| self.frame(frame)).collect();
        let mut frames = indices.into_iter().map(|index| self.frames[index]);
        frames.find(|frame| !self.functions[frame.function].is_detail(frame.is_inlined)).map(|frame| frame.function)
    }

    fn named(&mut self, kind: Kind, name: String) -> usize {
        self.leaf(Identity::Named(kind, name.clone()), kind, name)
    }

    fn leaf(&mut self, identity: Identity, kind: Kind, name: String) -> usize {
        let (function, _) =
            self.functions.insert_full(identity, Function { name, kind, file: None, is_small: false, story: None });
        self.frames.insert_full(Frame { function, line: None, level: None, is_inlined: false }).0
    }

    pub fn forget(&mut self, unloaded: ClassRef) {
        self.loaded.remove(&unloaded);
    }

    pub fn forget_methods_of(&mut self, unloaded: RevisionRef) {
        if let Some(loaded) = self.loaded.get_mut(&unloaded.class) {
            loaded.methods.retain(|method, _| method.is_live());
            loaded.frames.retain(|frame, _| frame.method.is_live());
        }
    }

    /// By the index of the function.
    pub fn loaded_methods(&self) -> FxHashMap<usize, MethodRef> {
        self.loaded.values().flat_map(|loaded| &loaded.methods).map(|(&method, &index)| (index, method)).collect()
    }

    /// Its symbols have no names yet.
    pub fn to_profile(&self) -> Profile {
        let (functions, frames) = (self.functions.values().cloned().collect(), self.frames.iter().copied().collect());
        Profile {
            functions,
            frames,
            samples: self.samples,
            time: self.time.nodes(),
            allocation: self.allocation.nodes(),
            ..Profile::default()
        }
    }

    pub fn shares(&self) -> Shares {
        let (profile, mut counts) = (self.to_profile(), FxHashMap::<_, u64>::default());
        for node in profile.time.iter().filter(|node| node.weight > 0) {
            let places =
                profile.stack(&profile.time, node).flat_map(|it| [(it.function, it.line), (it.function, None)]);
            places
                .collect::<FxHashSet<_>>()
                .into_iter()
                .for_each(|place| *counts.entry(place).or_default() += node.weight);
        }
        let all: u64 = profile.time.iter().map(|node| node.weight).sum();
        let share = |((function, line), count): ((usize, _), u64)| match self.functions.get_index(function)?.0 {
            Identity::Method(key) => Some(((key.clone(), line), count as f64 / all as f64)),
            _ => None,
        };
        Shares((all > 0).then(|| counts.into_iter().filter_map(share).collect()))
    }
}

impl Shares {
    /// `None` if there are no samples.
    pub fn of(&self, method: &MethodKey, line: Option<u16>) -> Option<f64> {
        Some(self.0.as_ref()?.get(&(method.clone(), line)).copied().unwrap_or(0.0))
    }
}
