//! Reads the class library's `VMStorage`, by which it says where each value of a call goes.

use crate::code::{Passing, ResultPair};
use crate::model::{Exception, required_field};
use crate::object::Local;
use crate::runtime::Throw;
use crate::thread::{INTEGER_ARGUMENTS, Result, Thread};

const INTEGER: u8 = 0;
const VECTOR: u8 = 1;
const STACK: u8 = 3;
const PLACEHOLDER: u8 = 4;
const RAX: i32 = 0;

fn sort_and_index(storage: &Local) -> (u8, i32) {
    let field = |name| required_field(storage.class(), name);
    (storage.get(field("type")), storage.get(field("indexOrOffset")))
}

pub fn passings(thread: &Thread, storages: &Local) -> Result<Box<[Passing]>> {
    let (mut integers, mut floats, mut stack) = (INTEGER_ARGUMENTS.into_iter().map(i32::from), 0.., (0..).step_by(8));
    let mut passing_of = |storage: Option<Local>| match storage.as_ref().map(sort_and_index) {
        None => Some(Passing::Offset),
        Some((INTEGER, RAX)) => Some(Passing::FloatCount),
        Some((INTEGER, index)) => (integers.next() == Some(index)).then_some(Passing::Integer),
        Some((VECTOR, index)) => (floats.next() == Some(index)).then_some(Passing::Float),
        Some((STACK, offset)) => (stack.next() == Some(offset)).then_some(Passing::Stack),
        Some((PLACEHOLDER, index)) => {
            [Passing::Function, Passing::Results, Passing::Errno].get(index as usize).copied()
        }
        Some(_) => None,
    };
    let all: Option<_> = storages.elements().map(&mut passing_of).collect();
    all.ok_or_else(|| thread.throw(Exception::UnsupportedOperation, "a calling convention other than System V's"))
}

pub fn result_pair(storages: &Local) -> ResultPair {
    let mut are_floating = storages.elements().flatten().map(|storage| sort_and_index(&storage).0 == VECTOR);
    ResultPair(std::array::from_fn(|_| are_floating.next().unwrap_or_default()))
}
