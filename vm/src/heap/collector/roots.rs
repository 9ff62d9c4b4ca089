//! What keeps objects and metadata alive, besides the slots of live objects.

use lanner_classfile::Type;

use crate::base::{Arena, Global, METADATA};
use crate::model::{MetadataLink, method_address_in};
use crate::object::{GlobalSlot, NoCollection, RawRef, ReferenceSlot, Strong};
use crate::thread::{PhysicalFrame, World, physical_frames};

pub trait Reach {
    fn object(&mut self, address: usize);

    fn arena(&mut self, arena: &Arena);

    fn globals(&mut self, token: &NoCollection, slots: impl IntoIterator<Item = u32>) {
        let objects = slots.into_iter().filter_map(|slot| GlobalSlot::at(token, slot).load());
        objects.for_each(|object| self.object(object.address()));
    }
}

pub fn visit_roots(world: &World, reach: &mut impl Reach) {
    let token = world.token();
    reach.globals(token, Global::unconditional_slots());
    // A running method keeps its class, and running code its constants, which lead to all other classes that it names.
    for frame in world.threads().flat_map(physical_frames) {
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
    Strong::update_all(token, |object| Some(object).inspect(|it| reach.object(it.address())));
    world.visit_roots(&mut |object| {
        reach.object(object.address());
        object
    });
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
        MetadataLink::Backtrace(_) => {
            let frames = value.object().filter(|it| it.class().element_type() == Some(Type::Long));
            for word in (0..).map_while(|index| frames?.element(index)) {
                visit(method_address_in(word.read().bits() as i64));
            }
        }
    }
}
