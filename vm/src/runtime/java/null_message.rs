//! The helpful message of a `NullPointerException` (JEP 358): what the instruction tried, and where its null came from.

use lanner_bytecode::{BitSet, Bytecode, Instruction, InvokeKind, Kind, Pc, Type, duplicate};
use lanner_classfile::{Pool, Reader, Signature, descriptor};

use crate::model::BodyRef;
use crate::thread::Activation;

/// How many steps of an access path are spelled out.
const DETAIL: usize = 5;

/// What is known before an instruction.
#[derive(Clone, Default, PartialEq)]
struct Sources {
    /// The instruction that pushed each slot, if it is the same on all paths.
    stack: Vec<Option<Pc>>,
    written_locals: BitSet,
}

struct Explainer<'a> {
    body: BodyRef,
    pool: &'a Pool<'a>,
    sources: Vec<Option<Sources>>,
}

/// `None` if the exception was constructed by the program, or came from a native method.
pub fn explain(origin: Activation) -> Option<String> {
    use Instruction::*;
    let (body, pool) = (origin.method.body()?, &origin.method.revision.file().pool);
    let instruction = body.code.at(origin.pc);
    let array = |ty: Type| match ty {
        Type::Byte => "byte/boolean",
        Type::Ref => "object",
        other => other.name(),
    };
    let action = match instruction {
        ArrayLoad(ty) => format!("load from {} array", array(ty)),
        ArrayStore(ty) => format!("store to {} array", array(ty)),
        ArrayLength => "read the array length".into(),
        Throw => "throw exception".into(),
        MonitorEnter => "enter synchronized block".into(),
        MonitorExit => "exit synchronized block".into(),
        GetField(_, index) => format!("read field \"{}\"", pool.field(index).ok()?.name),
        PutField(_, index) => format!("assign field \"{}\"", pool.field(index).ok()?.name),
        Invoke(call) if call.kind.has_receiver() && pool.method(call.index).ok()?.name != "<init>" => {
            format!("invoke \"{}\"", method_name(pool, call.index)?)
        }
        _ => return None,
    };
    // In each of those, the reference is the deepest operand.
    let (explainer, depth) =
        (Explainer { body, pool, sources: trace_sources(&body.code, origin.pc) }, instruction.stack_effect().0);
    let is_result = explainer.source(origin.pc, depth).is_some_and(|source| matches!(body.code.at(source), Invoke(_)));
    let cause = explainer.describe(origin.pc, depth, DETAIL);
    let cause =
        cause.map(|path| format!(" because {}\"{path}\" is null", if is_result { "the return value of " } else { "" }));
    Some(format!("Cannot {action}{}", cause.unwrap_or_default()))
}

fn short_name(name: String) -> String {
    match name.strip_prefix("java.lang.") {
        Some(short) if ["Object", "String"].contains(&short.trim_end_matches("[]")) => short.into(),
        _ => name,
    }
}

fn method_name(pool: &Pool, index: u16) -> Option<String> {
    let method = pool.method(index).ok()?;
    let parameters = Signature::parse(method.descriptor)?.parameter_descriptors().map(descriptor::source_name);
    let parameters: Vec<_> = parameters.map(short_name).collect();
    Some(format!("{}.{}({})", short_name(method.class.replace('/', ".")), method.name, parameters.join(", ")))
}

/// Flows forward in code order until it reaches `goal`. Stopping there matches HotSpot's messages.
fn trace_sources(code: &Bytecode, goal: Pc) -> Vec<Option<Sources>> {
    let mut all: Vec<Option<Sources>> = vec![None; code.instructions.len()];
    all[0] = Some(Sources::default());
    for handler in &code.handlers {
        all[handler.target as usize] = Some(Sources { stack: vec![None], ..Sources::default() });
    }
    loop {
        let reached_before = all.iter().flatten().count();
        for pc in 0..all.len() as Pc {
            let Some(before) = &all[pc as usize] else { continue };
            if pc == goal {
                return all;
            }
            let Some(after) = step(before.clone(), code.at(pc), pc) else { continue };
            for next in code.successors(pc) {
                let Some(merged) = all.get_mut(next as usize).map(|known| known.get_or_insert_with(|| after.clone()))
                else {
                    continue;
                };
                merged
                    .stack
                    .iter_mut()
                    .zip(&after.stack)
                    .filter(|(mine, other)| mine != other)
                    .for_each(|(mine, _)| *mine = None);
                merged.written_locals.union_with(&after.written_locals);
            }
        }
        if all.iter().flatten().count() == reached_before {
            return all;
        }
    }
}

/// `None` if the stack is too shallow, as it may be in a handler that nothing reaches.
fn step(mut sources: Sources, instruction: Instruction, pc: Pc) -> Option<Sources> {
    let (depth, (popped, pushed)) = (sources.stack.len(), instruction.stack_effect());
    match instruction {
        Instruction::CheckCast(_) => return Some(sources),
        Instruction::Dup { count, skip } if depth >= usize::from(count + skip) => {
            duplicate(&mut sources.stack, count, skip)
        }
        Instruction::Swap => sources.stack.swap(depth.checked_sub(2)?, depth - 1),
        Instruction::Store(_, local) => _ = sources.written_locals.insert(local.into()),
        _ => {}
    }
    sources.stack.truncate(sources.stack.len().checked_sub(popped)?);
    sources.stack.extend(std::iter::repeat_n(Some(pc), pushed.map_or(0, Kind::slots)));
    Some(sources)
}

impl Explainer<'_> {
    /// The instruction that pushed the slot at `depth` before `pc`. The top slot is at depth 1.
    fn source(&self, pc: Pc, depth: usize) -> Option<Pc> {
        let stack = &self.sources[pc as usize].as_ref()?.stack;
        stack[stack.len().checked_sub(depth)?]
    }

    fn describe(&self, pc: Pc, depth: usize, detail: usize) -> Option<String> {
        use Instruction::*;
        let source = self.source(pc, depth).filter(|_| detail > 0)?;
        Some(match self.body.code.at(source) {
            Null => "null".into(),
            Immediate(Kind::Int, value) if i16::try_from(value).is_ok() => value.to_string(),
            Load(Kind::Int | Kind::Ref, local) => self.local_name(local, source, pc),
            ArrayLoad(Type::Int | Type::Ref) => {
                let part = |depth, detail| self.describe(source, depth, detail).unwrap_or_else(|| "...".into());
                format!("{}[{}]", part(2, detail - 1), part(1, detail))
            }
            GetStatic(_, index) => {
                let field = self.pool.field(index).ok()?;
                format!("{}.{}", short_name(field.class.replace('/', ".")), field.name)
            }
            GetField(_, index) => {
                let holder = self.describe(source, 1, detail - 1).map(|path| path + ".");
                holder.unwrap_or_default() + self.pool.field(index).ok()?.name
            }
            Invoke(call) if call.kind != InvokeKind::Dynamic => method_name(self.pool, call.index)?,
            _ => return None,
        })
    }

    fn local_name(&self, local: u16, load: Pc, user: Pc) -> String {
        let method = self.body.method;
        let is_unwritten =
            self.sources[user as usize].as_ref().is_some_and(|it| !it.written_locals.contains(local.into()));
        let argument =
            method.argument_positions().position(|(slot, _)| slot == usize::from(local)).filter(|_| is_unwritten);
        match (
            self.declared_name(local, self.body.code.bci(load)),
            argument.map(|it| it + usize::from(method.access.is_static())),
        ) {
            (Some(name), _) => name.into(),
            (None, Some(0)) => "this".into(),
            (None, Some(number)) => format!("<parameter{number}>"),
            (None, None) => format!("<local{local}>"),
        }
    }

    fn declared_name(&self, local: u16, bci: u16) -> Option<&str> {
        let table = self.body.method.code()?.attributes.find(self.pool, "LocalVariableTable")?;
        let rows =
            Reader::new(table).list(|row| Ok([row.u16()?, row.u16()?, row.u16()?, row.u16()?, row.u16()?])).ok()?;
        let [_, _, name, ..] = rows.into_iter().find(|&[start, length, .., slot]| {
            slot == local && bci.checked_sub(start).is_some_and(|offset| offset <= length)
        })?;
        self.pool.utf8(name).ok()
    }
}
