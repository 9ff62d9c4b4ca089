//! Gives a class's own instance fields their offsets.
//!
//! `@Contended` keeps what different threads write in different cache lines. On a class it pads all the fields together.
//! On a field it pads that one, together with any others that name the same group.

use std::cmp::Reverse;
use std::collections::VecDeque;

use lanner_classfile::{Attributes, ClassFile};

use super::field::Field;
use crate::base::{flags, stored_size};

const CONTENDED: &str = "Ljdk/internal/vm/annotation/Contended;";

/// Places them from `start` on, and gives the offset at which a subclass's may begin.
pub(super) fn place_fields(fields: Vec<&mut Field>, start: u32, file: &ClassFile, is_trusted: bool) -> u32 {
    let flags = &flags().heap;
    let is_heeded = flags.enable_contended && (is_trusted || !flags.restrict_contended);
    let group_of = |attributes: Attributes| is_heeded.then(|| attributes.annotation_text(&file.pool, CONTENDED))?;
    let mut plain = Vec::new();
    let mut groups: Vec<(&str, Vec<&mut Field>)> = Vec::new();
    for field in fields {
        let Some(name) = group_of(field.attributes) else {
            plain.push(field);
            continue;
        };
        match groups.iter_mut().find(|group| group.0 == name && !name.is_empty()) {
            Some(group) => group.1.push(field),
            None => groups.push((name, vec![field])),
        }
    }
    let (padding, is_contended) = (flags.contended_padding_width, group_of(file.attributes).is_some());
    let tail = if is_contended || !groups.is_empty() { padding } else { 0 };
    let plain_end = pack(plain, start + if is_contended { padding } else { 0 });
    groups.into_iter().fold(plain_end, |end, (_, group)| pack(group, end + padding)) + tail
}

/// Largest first, but a field that needs no gap before it goes before one that does. Gives their end.
fn pack(mut fields: Vec<&mut Field>, mut end: u32) -> u32 {
    let size = |field: &Field| stored_size(field.ty) as u32;
    fields.sort_by_key(|field| Reverse(size(field)));
    let mut unplaced = VecDeque::from(fields);
    while let Some(field) = unplaced.remove(unplaced.iter().position(|it| end.is_multiple_of(size(it))).unwrap_or(0)) {
        field.offset = end.next_multiple_of(size(field));
        end = field.offset + size(field);
    }
    end
}
