//! One instruction as text, much as `javap` shows it.

use lanner_bytecode::{Instruction, Pc};
use lanner_classfile::{Constant, Pool};

use crate::model::Body;
use crate::observe::logs::names::plain;

/// `12: getfield a.B.x`
pub fn line(body: &Body, pc: Pc) -> String {
    let bci = body.code.bci(pc);
    let mnemonic = body.method.mnemonic_at(bci);
    // Such a mnemonic holds its operand.
    let is_complete = mnemonic.ends_with(|last: char| last.is_ascii_digit()) && !mnemonic.starts_with("ldc");
    match operand(body, pc).filter(|_| !is_complete) {
        Some(operand) => format!("{bci}: {mnemonic} {}", plain(operand)),
        None => format!("{bci}: {mnemonic}"),
    }
}

fn operand(body: &Body, pc: Pc) -> Option<String> {
    use Instruction::*;
    let (code, pool) = (&body.code, &body.method.revision.file().pool);
    let indexed = match code.at(pc) {
        Load(_, local) | Store(_, local) => return Some(local.to_string()),
        Increment(local, amount) => return Some(format!("{local}, {amount}")),
        If(_, target) | Goto(target) => return Some(code.bci(target).to_string()),
        Immediate(kind, bits) if kind.is_floating() => return Some(format!("{:?}f", f32::from_bits(bits as u32))),
        Immediate(_, value) => return Some(value.to_string()),
        NewArray(element) => return Some(element.name().into()),
        Invoke(invoke) => invoke.index,
        Constant(_, index) | GetStatic(_, index) | PutStatic(_, index) | GetField(_, index) | PutField(_, index) => {
            index
        }
        New(index) | NewRefArray(index) | NewMultiArray(_, index) | CheckCast(index) | InstanceOf(index) => index,
        _ => return None,
    };
    pool_entry(pool, indexed)
}

fn pool_entry(pool: &Pool, index: u16) -> Option<String> {
    Some(match pool.get(index) {
        Constant::Int(value) => value.to_string(),
        Constant::Long(value) => format!("{value}L"),
        Constant::Float(value) => format!("{value:?}f"),
        Constant::Double(value) => format!("{value:?}"),
        Constant::String { text } => format!("\"{}\"", pool.utf8(text).ok()?),
        Constant::Class { name } => pool.utf8(name).ok()?.replace('/', "."),
        Constant::MethodType { descriptor } => pool.utf8(descriptor).ok()?.into(),
        Constant::MethodHandle { member, .. } => pool_entry(pool, member)?,
        Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type } => {
            format!("{}.{}", pool_entry(pool, class)?, pool.name_and_type(name_and_type).ok()?.0)
        }
        Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
            pool.name_and_type(name_and_type).ok()?.0.into()
        }
        Constant::Unusable | Constant::Utf8(_) | Constant::NameAndType { .. } | Constant::OfModule { .. } => {
            return None;
        }
    })
}
