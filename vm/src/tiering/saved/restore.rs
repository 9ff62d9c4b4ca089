//! Checks one entry against this run, and installs its code. No object moves meanwhile, and no class goes.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use lanner_bytecode::Pc;
use lanner_policy::{Cause, Level};
use serde::Deserialize;

use super::entry::Entry;
use super::experience::Experience;
use super::notes;
use crate::code::{
    Answer, Assumption, Bailout, Code, CompiledMethod, Content, Premise, Reader, Slot, Source, Space, Task,
};
use crate::event;
use crate::event::Event;
use crate::model::{BodyRef, MethodRef, identity};
use crate::object::{NoCollection, RawRef};
use crate::runtime::UNLOADED_CLASSES;
use crate::tiering::broker::broker;
use crate::tiering::compile;
use crate::tiering::compiler::Placer;

/// Why an entry cannot be used.
pub struct Obstacle {
    /// If not, the run may yet remove it.
    pub is_final: bool,
    pub reason: String,
}

pub struct Candidate {
    pub entry: Entry,
    /// The needed classes that have been found, and then the bytes of the premises that have been found to hold.
    progress: (usize, usize),
    /// The count of unloaded classes when those were found. A key may name another class after an unloading.
    unloaded: usize,
}

fn not_yet(condition: impl fmt::Display) -> Obstacle {
    Obstacle { is_final: false, reason: format!("it waits until {condition}") }
}

fn never(reason: impl fmt::Display) -> Obstacle {
    Obstacle { is_final: true, reason: reason.to_string() }
}

pub fn task(id: u32, body: BodyRef, osr_entry: Option<Pc>) -> Task {
    let (level, cause, counts) = (Level::Optimized, Cause::Saved, body.total_counts());
    Task { id, body, level, osr_entry, cause, counts, is_blocking: false, sponsor: None }
}

impl Candidate {
    pub fn new(entry: Entry) -> Candidate {
        Candidate { entry, progress: (0, 0), unloaded: 0 }
    }

    /// It grows as the entry gets nearer to being usable.
    pub fn progress(&self) -> usize {
        self.progress.0 + self.progress.1
    }

    pub fn is_sponsored(&self) -> bool {
        let Entry { sponsor, opening, .. } = self.entry;
        sponsor.is_none_or(|name| name.is_loaded()) || (opening.is_some() && opening == identity::opening())
    }

    /// Gives the task under which the code is installed.
    pub fn restore(&mut self, token: &NoCollection, body: BodyRef, osr_entry: Option<Pc>) -> Result<Task, Obstacle> {
        let start = Instant::now();
        if !self.is_sponsored() {
            return Err(not_yet("the program that it was compiled for is loaded"));
        }
        if std::mem::replace(&mut self.unloaded, UNLOADED_CLASSES.load(Relaxed)) != self.unloaded {
            self.progress = (0, 0);
        }
        self.await_classes()?;
        let mut names = Reader::new(self.entry.classes.iter().map(|class| class.0));
        self.await_premises(&names)?;
        let objects = self.repeat_readings(token, &names)?;
        let objects: Vec<_> = objects.into_iter().map(|object| object.map(RawRef::to_global)).collect();
        names.slots = objects.iter().map(|object| object.as_ref().map(|it| Slot(it.address()))).collect();
        let ((method, pc, assumptions), rest): ((MethodRef, _, Vec<Assumption>), _) =
            self.read(&names, &self.entry.product)?;
        if method != body.method && method.original() == body.method.original() {
            return Err(never("it is for another revision of this method"));
        }
        if (method, pc) != (body.method, osr_entry) {
            return Err(never("it is for another class of this name"));
        }
        if let Some(broken) = assumptions.iter().find(|assumption| !assumption.holds(token)) {
            return Err(never(format_args!("it assumes that {broken}")));
        }
        let (mut code, _): (Code, _) = self.read(&names, rest)?;
        if let Some(method) = code.inlined.iter().find(|method| method.is_replaced()) {
            return Err(not_yet(format_args!("an agent undoes its redefinition of {method}")));
        }
        let (experience, _): (Vec<Experience>, _) = self.read(&names, &self.entry.experience)?;
        let space = place(&mut code).map_err(never)?;

        let classes = (0..self.entry.needed_classes).filter_map(|index| names.class(index));
        let mirrors = classes.filter(|class| !class.arena().is_permanent()).map(|it| token.duplicate(&it.mirror));
        let anchors = code.inlined.iter().filter_map(|method| method.revision.anchor()).map(|it| token.duplicate(it));
        let constants = objects.into_iter().flatten().chain(mirrors).chain(anchors).collect();
        let task = task(broker().next_id(), body, osr_entry);
        let announce = |code: &CompiledMethod| {
            let (task, time, queue_wait) = (&task, start.elapsed(), Default::default());
            if let Some(notes) = event::wanted(task).remarks.then(|| notes::recall(&self.entry.notes)).flatten() {
                event::emit(Event::Recalled { task, notes: &notes });
            }
            event::emit(Event::Compiled { task, code, inlined_bytes: 0, queue_wait, time, cpu_time: time });
        };
        experience.iter().for_each(|it| it.pass_on(&names));
        compile::install(token, &task, code, space, constants, &assumptions, announce).map(|()| task).map_err(never)
    }

    fn missing_class(&self, index: usize) -> Obstacle {
        let (key, name) = &self.entry.classes[index];
        let dotted = name.replace('/', ".");
        match key.is_displaced(name) {
            true => never(format_args!("the class {dotted} or a supertype has changed")),
            false => not_yet(format_args!("{dotted} is loaded")),
        }
    }

    fn read<'a, T: Deserialize<'a>>(&self, names: &Reader, bytes: &'a [u8]) -> Result<(T, &'a [u8]), Obstacle> {
        let fault = || match (names.missing.get(), names.not_redefined.get()) {
            (Some(index), _) => self.missing_class(index),
            (_, Some(method)) => not_yet(format_args!("an agent redefines {method} as before")),
            _ => never("it is damaged"),
        };
        names.read(bytes).ok_or_else(fault)
    }

    fn await_classes(&mut self) -> Result<(), Obstacle> {
        for (index, (key, _)) in
            self.entry.classes.iter().enumerate().take(self.entry.needed_classes).skip(self.progress.0)
        {
            key.find().ok_or_else(|| self.missing_class(index))?;
            self.progress.0 = index + 1;
        }
        Ok(())
    }

    fn await_premises(&mut self, names: &Reader) -> Result<(), Obstacle> {
        while let Some(bytes) = self.entry.premises.get(self.progress.1..).filter(|rest| !rest.is_empty()) {
            let (premise, rest): (Premise, _) = self.read(names, bytes)?;
            match premise.holds() {
                Some(true) => self.progress.1 += bytes.len() - rest.len(),
                Some(false) => return Err(never(format_args!("it is not so that {premise}"))),
                None => return Err(not_yet(premise)),
            }
        }
        Ok(())
    }

    /// Gives this run's object for each of the compile's. Two are the same exactly if they were then.
    fn repeat_readings<'n>(
        &self,
        token: &'n NoCollection,
        names: &Reader,
    ) -> Result<Vec<Option<RawRef<'n>>>, Obstacle> {
        let (mut objects, mut bytes) = (Vec::<Option<RawRef>>::new(), &self.entry.readings[..]);
        while !bytes.is_empty() {
            let (source, answer): (Source, Answer);
            ((source, answer), bytes) = self.read(names, bytes)?;
            let content = source.read(token, |index| *objects.get(index as usize)?);
            let is_default = matches!(content, Some(Content::Bits(0) | Content::Object(None)));
            let is_same = match (content, answer) {
                (Some(Content::Bits(now)), Answer::Bits(then)) => now == then,
                (Some(Content::Class(now)), Answer::Class(then)) => now == then,
                (Some(Content::Method(now)), Answer::Method(then)) => now == then,
                (Some(Content::Object(None)), Answer::Null) => true,
                (Some(Content::Object(Some(now))), Answer::Object(index, class)) if now.class() == class => {
                    let index = index as usize;
                    objects.resize(objects.len().max(index + 1), None);
                    if objects[index].is_none() && !objects.contains(&Some(now)) {
                        objects[index] = Some(now);
                    }
                    objects[index] == Some(now)
                }
                _ => false,
            };
            match source {
                _ if is_same => {}
                _ if may_change(source, is_default) => {
                    return Err(not_yet(format_args!("{source} has its saved value")));
                }
                _ => return Err(never(format_args!("{source} has another value"))),
            }
        }
        Ok(objects)
    }
}

/// A stable place may be filled later, and a method handle gets faster forms as it is used.
fn may_change(source: Source, is_default: bool) -> bool {
    match source {
        Source::Static(field) => is_default && field.is_stable,
        Source::Field(_, field) => is_default || field.holder.package() == "java/lang/invoke",
        Source::Element(..) => is_default,
        Source::Linked(..) | Source::Mirror(_) | Source::Length(_) => false,
    }
}

fn place(code: &mut Code) -> Result<Space, Bailout> {
    let mut placer = Placer::new(Level::Optimized);
    let base = placer.place(code.bytes.len())?;
    code.relocations.iter().try_for_each(|relocation| relocation.apply(&mut code.bytes, base))?;
    placer.finish(code)
}
