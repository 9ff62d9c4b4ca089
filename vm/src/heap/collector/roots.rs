//! What keeps objects and metadata alive, besides the slots of live objects.

use lanner_classfile::Type;

use crate::base::{Arena, Global, METADATA};
use crate::model::{MetadataLink, method_address_in};
use crate::object::{GlobalSlot, NoCollection, RawRef, ReferenceSlot, Strong};
use crate::thread::fiber::Unscanned;
use crate::thread::{PhysicalFrame, World, physical_frames};

pub trait Reach {
    fn object(&mut self, address: usize);

    fn arena(&mut self, arena: &Arena);

    /// For a `Continuation` that has frames: what it has in the field that the VM adds.
    fn fiber(&mut self, link: u64);

    fn globals(&mut self, token: &NoCollection, slots: impl IntoIterator<Item = u32>) {
        let objects = slots.into_iter().filter_map(|slot| GlobalSlot::at(token, slot).load());
        objects.for_each(|object| self.object(object.address()));
    }
}

/// A parked fiber is no root. Its continuation keeps it.
pub fn visit_roots(world: &World, reach: &mut impl Reach) {
    let token = world.token();
    reach.globals(token, Global::unconditional_slots());
    Strong::update_all(token, |object| Some(object).inspect(|it| reach.object(it.address())));
    for thread in world.threads() {
        visit_code(token, physical_frames(thread), reach);
        world.visit_roots_of(thread, &mut |object| reached(object, reach));
    }
}

pub fn visit_fiber<'n>(token: &'n NoCollection, fiber: Unscanned<'n>, reach: &mut impl Reach) {
    visit_code(token, fiber.frames(), reach);
    fiber.visit_roots(token, &mut |object| reached(object, reach));
}

fn reached<'n>(object: RawRef<'n>, reach: &mut impl Reach) -> RawRef<'n> {
    reach.object(object.address());
    object
}

/// A running method keeps its class, and running code its constants, which lead to all other classes that it names.
fn visit_code(token: &NoCollection, frames: impl Iterator<Item = PhysicalFrame>, reach: &mut impl Reach) {
    for frame in frames {
        if let PhysicalFrame::Compiled(frame) = frame {
            reach.globals(token, frame.compiled.constants.iter().map(Global::address));
        }
        let method = match frame {
            PhysicalFrame::Interpreted(_, body) => body.method,
            PhysicalFrame::Native(_, method) => method,
            PhysicalFrame::Compiled(frame) => frame.compiled.task.body.method,
        };
        reach.arena(method.arena());
    }
}

/// An object keeps its class, and any metadata that the VM has noted in it.
#[inline(always)]
pub fn visit_metadata(object: RawRef, reach: &mut impl Reach) {
    let class = object.class();
    reach.arena(class.arena());
    if let Some(link) = class.metadata_link {
        visit_link(object, link, reach);
    }
}

#[inline(never)]
fn visit_link(object: RawRef, link: MetadataLink, reach: &mut impl Reach) {
    // It may be 0, or in a backtrace anything that a program has put there, so it is not followed.
    let mut visit = |address: u32| {
        if METADATA.contains(&(address as usize)) {
            reach.arena(Arena::containing(address));
        }
    };
    let value = object.read_link(link);
    match link {
        MetadataLink::Address(_) => visit(value.bits() as u32),
        MetadataLink::Fiber(_) if value.bits() == 0 => {}
        MetadataLink::Fiber(_) => reach.fiber(value.bits()),
        MetadataLink::Backtrace(_) => {
            let frames = value.object().filter(|it| it.class().element_type() == Some(Type::Long));
            for word in (0..).map_while(|index| frames?.element(index)) {
                visit(method_address_in(word.read().bits() as i64));
            }
        }
    }
}
