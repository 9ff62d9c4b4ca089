//! The reads, writes and comparisons of virtual objects that need no object.
//!
//! No other thread can see a virtual object, so a volatile or atomic access to one orders nothing.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_vm::compiler::{BoxCache, Form};

use super::Analysis;
use super::objects::Objects;
use crate::ssa::{Block, Op, Place, Value, fold};

/// A longer copy stays one instruction.
const MOST_COPIED: i64 = 16;

impl Analysis<'_> {
    /// The part of a virtual object that an access touches, if that is certain.
    pub(super) fn place(&self, value: Value, args: &[Value]) -> Option<Place> {
        let (op, form) = (self.graph[value].op, self.form(*args.first()?)?);
        match (op, form) {
            (Op::LoadField(field, _), _) | (Op::StoreField(field, _), Form::Instance(_)) => Some(Place::Field(field))
                .filter(|_| !field.access.is_static() && form.class().is_subtype_of(field.holder)),
            (Op::LoadElement { array, ty } | Op::StoreElement { array, ty }, _) if array == ty => {
                self.elements(args[0], args[1], 1, ty)?.pop()
            }
            (Op::LoadRaw { ty, .. } | Op::StoreRaw { ty, .. }, _) if ty != Type::Boolean => {
                self.place_at(form, args[1], ty)
            }
            (Op::CompareAndExchange | Op::AtomicAdd | Op::AtomicSwap, _) => {
                self.place_at(form, args[1], self.graph.kind(value).into())
            }
            _ => None,
        }
    }

    fn place_at(&self, form: Form, offset: Value, ty: Type) -> Option<Place> {
        let offset = self.graph.as_integer(offset).filter(|_| form.has_identity())?;
        Place::all_of(form).into_iter().find(|place| i64::from(place.offset()) == offset && place.ty() == ty)
    }

    /// `None` unless the array is virtual, and has these elements.
    fn elements(&self, array: Value, first: Value, count: usize, ty: Type) -> Option<Vec<Place>> {
        let form = self.form(array).filter(|form| matches!(form, Form::Array(..)))?;
        let first = usize::try_from(self.graph.as_integer(first)?).ok()?;
        let places = Place::all_of(form).get(first..first.checked_add(count)?)?.to_vec();
        places.iter().all(|place| place.ty() == ty).then_some(places)
    }

    pub(super) fn store(&mut self, objects: &mut Objects, block: Block, (object, place): (Value, Place), value: Value) {
        let stored = self.graph.compute(block, Op::Convert(place.ty()), &[value], place.ty().kind());
        objects.set(object, place, stored);
    }

    /// Gives the old value.
    pub(super) fn update(
        &mut self,
        objects: &mut Objects,
        block: Block,
        (op, place): (Op, Place),
        args: &[Value],
    ) -> Option<Value> {
        let (old, kind) = (self.content(objects, args[0], place), place.ty().kind());
        let new = match op {
            Op::AtomicAdd => self.graph.compute(block, Op::Binary(BinaryOp::Add), &[old, args[2]], kind),
            Op::AtomicSwap => args[2],
            _ => {
                let (equal, compared) = (Op::Test(Condition::Eq, false), [old, args[2]]);
                let is_plain = [old, args[2], args[3]].iter().all(|&it| self.form(it).is_none());
                let is_expected = match () {
                    _ if is_plain => self.graph.compute(block, equal, &compared, Kind::Int),
                    _ if self.are_distinct(&compared) => self.graph.int(0),
                    _ => fold(&mut self.graph, equal, &compared, Kind::Int)?,
                };
                self.graph.compute(block, Op::Select, &[is_expected, args[3], old], kind)
            }
        };
        objects.set(args[0], place, new);
        Some(old)
    }

    /// A short copy from or to a virtual array goes element by element.
    pub(super) fn copy(&mut self, objects: &mut Objects, block: Block, ty: Type, args: &[Value]) -> Option<()> {
        let count = self.graph.as_integer(args[4]).filter(|count| (0..=MOST_COPIED).contains(count))? as usize;
        let side = |at: usize| match self.form(args[at]) {
            Some(_) => self.elements(args[at], args[at + 1], count, ty).map(Some),
            None => Some(None),
        };
        let (sources, targets) = (side(0)?, side(2)?);
        // Storing a reference could make the source exist after all.
        if targets.is_none() && (sources.is_none() || ty == Type::Ref) {
            return None;
        }
        let index = |this: &mut Self, first: Value, step: usize| {
            let step = this.graph.int(step as i32);
            this.graph.compute(block, Op::Binary(BinaryOp::Add), &[first, step], Kind::Int)
        };
        let mut values = Vec::new();
        for step in 0..count {
            values.push(match &sources {
                Some(places) => self.content(objects, args[0], places[step]),
                None => {
                    let operands = [args[0], index(self, args[1], step)];
                    self.graph.append(block, Op::LoadElement { array: ty, ty }, &operands, Some(ty.kind()), None)
                }
            });
        }
        for (step, value) in values.into_iter().enumerate() {
            match &targets {
                Some(places) => objects.set(args[2], places[step], value),
                None => {
                    let operands = [args[2], index(self, args[3], step), value];
                    self.graph.append(block, Op::StoreElement { array: ty, ty }, &operands, None, None);
                }
            }
        }
        Some(())
    }

    /// Nothing else can be a virtual object, unless that is a box, which may come from a cache.
    pub(super) fn are_distinct(&self, args: &[Value]) -> bool {
        let is_unique = |&arg: &Value| matches!(self.form(arg), Some(Form::Instance(_) | Form::Array(..)));
        args[0] != args[1] && args.iter().any(is_unique)
    }

    /// A virtual box is some other reference only if both are the cache's. A map's search for a number asks this.
    pub(super) fn compare_box(
        &mut self,
        objects: &Objects,
        block: Block,
        condition: Condition,
        args: &[Value],
    ) -> Option<Value> {
        let (boxed, other) = if self.form(args[0]).is_some() { (args[0], args[1]) } else { (args[1], args[0]) };
        let Some(Form::Box(cache)) = self.form(boxed) else { return None };
        let number = self.content(objects, boxed, Place::Field(cache.value));
        let (is_cached, index) = self.place_in_cache(block, cache, number);
        let compared = match self.form(other) {
            Some(form) if form == Form::Box(cache) => [number, self.content(objects, other, Place::Field(cache.value))],
            Some(_) => return Some(self.graph.int((condition == Condition::Ne).into())),
            None => {
                let boxes = self.graph.append(block, Op::LoadField(cache.cache, false), &[], Some(Kind::Ref), None);
                let load = Op::LoadElement { array: Type::Ref, ty: Type::Ref };
                [self.graph.append(block, load, &[boxes, index], Some(Kind::Ref), None), other]
            }
        };
        let is_equal = self.graph.compute(block, Op::Test(Condition::Eq, false), &compared, Kind::Int);
        let is_same = self.graph.compute(block, Op::Binary(BinaryOp::And), &[is_cached, is_equal], Kind::Int);
        let no = self.graph.int(0);
        Some(self.graph.compute(block, Op::Test(condition.negated(), false), &[is_same, no], Kind::Int))
    }

    /// Whether the cache has the number, and its index there, or else 0.
    fn place_in_cache(&mut self, block: Block, cache: BoxCache, number: Value) -> (Value, Value) {
        let kind = self.graph.kind(number);
        let [lowest, count, zero] = [cache.lowest.into(), cache.count.into(), 0].map(|it| self.graph.integer(kind, it));
        let index = self.graph.compute(block, Op::Binary(BinaryOp::Sub), &[number, lowest], kind);
        let is_cached = self.graph.compute(block, Op::InBounds, &[index, count], Kind::Int);
        (is_cached, self.graph.compute(block, Op::Select, &[is_cached, index, zero], kind))
    }
}
