//! Removes `jsr` and `ret` by giving each call its own copy of the subroutine, so that no tier meets them.
//!
//! A copy holds the instructions that its entry reaches and that no enclosing copy already holds. Leaving a
//! subroutine by a jump or an exception therefore returns to the enclosing copy.

use std::collections::HashMap;

use crate::{BadCode, BitSet, Bytecode, Handler, Instruction, Pc, bad};

const MAX_INSTRUCTIONS: usize = 1 << 18;

/// The decoder leaves a `Goto` in place of a call, and a `Return` in place of a return.
#[derive(Clone, Copy, PartialEq)]
pub enum Subroutine {
    Call,
    /// The local that holds the return address.
    Return(u16),
}

struct Copy {
    /// The enclosing copy, and the `jsr` in it.
    caller: Option<(usize, Pc)>,
    entry: Pc,
    /// The new position of each instruction held, in the old order.
    positions: Vec<(Pc, Pc)>,
}

struct Inliner<'a> {
    code: &'a Bytecode,
    marks: HashMap<Pc, Subroutine>,
    copies: Vec<Copy>,
    callees: HashMap<(usize, Pc), usize>,
}

pub fn inline(code: &Bytecode, marks: &[(Pc, Subroutine)]) -> Result<Bytecode, BadCode> {
    let copies = vec![Copy { caller: None, entry: 0, positions: Vec::new() }];
    let mut inliner = Inliner { code, marks: marks.iter().copied().collect(), copies, callees: HashMap::new() };
    inliner.lay_out()?;
    inliner.emit()
}

impl Inliner<'_> {
    /// `copy` and those that enclose it, innermost first.
    fn chain(&self, copy: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(copy), |&inner| self.copies[inner].caller.map(|caller| caller.0))
    }

    fn position(&self, copy: usize, old: Pc) -> Option<Pc> {
        self.chain(copy).find_map(|holder| {
            let positions = &self.copies[holder].positions;
            positions.binary_search_by_key(&old, |pair| pair.0).ok().map(|index| positions[index].1)
        })
    }

    /// Each instruction gets two places: a call needs both, and a fall-through may need a jump.
    fn lay_out(&mut self) -> Result<(), BadCode> {
        let (mut copy, mut next) = (0, 0);
        while copy < self.copies.len() {
            let mut held = BitSet::default();
            let mut pending = vec![self.copies[copy].entry];
            while let Some(pc) = pending.pop() {
                if pc as usize >= self.code.instructions.len()
                    || self.position(copy, pc).is_some()
                    || !held.insert(pc as usize)
                {
                    continue;
                }
                pending.extend(self.code.handlers_at(pc).map(|(_, handler)| handler.target));
                match (self.marks.get(&pc), self.code.at(pc)) {
                    (Some(Subroutine::Call), Instruction::Goto(entry)) => {
                        self.callees.insert((copy, pc), self.copies.len());
                        self.copies.push(Copy { caller: Some((copy, pc)), entry, positions: Vec::new() });
                        pending.push(pc + 1);
                    }
                    _ => pending.extend(self.code.successors(pc)),
                }
            }
            self.copies[copy].positions =
                held.iter().zip((next..).step_by(2)).map(|(old, new)| (old as Pc, new)).collect();
            next += 2 * self.copies[copy].positions.len() as Pc;
            if next as usize > MAX_INSTRUCTIONS {
                return bad("Subroutines are nested too deeply");
            }
            copy += 1;
        }
        Ok(())
    }

    fn emit(&self) -> Result<Bytecode, BadCode> {
        let code = self.code;
        let mut out = Bytecode { max_locals: code.max_locals, max_stack: code.max_stack, ..Bytecode::default() };
        for (copy, Copy { positions, .. }) in self.copies.iter().enumerate() {
            // A position past the end stays so, for the flow analysis to refuse if it is reachable.
            let moved = |copy, old| self.position(copy, old).unwrap_or(MAX_INSTRUCTIONS as Pc);
            for &(old, new) in positions {
                let next = Instruction::Goto(moved(copy, old + 1));
                out.instructions.extend(match (self.marks.get(&old), code.at(old)) {
                    // The return address is never read, so null stands for it.
                    (Some(Subroutine::Call), Instruction::Goto(entry)) => {
                        [Instruction::Null, Instruction::Goto(moved(self.callees[&(copy, old)], entry))]
                    }
                    (Some(&Subroutine::Return(local)), _) => {
                        let (caller, call) = self.call_returning_through(copy, local)?;
                        [Instruction::Nop, Instruction::Goto(moved(caller, call + 1))]
                    }
                    (_, Instruction::Goto(target)) => [Instruction::Goto(moved(copy, target)), next],
                    (_, Instruction::If(test, target)) => [Instruction::If(test, moved(copy, target)), next],
                    (_, Instruction::Switch(table)) => {
                        let mut switch = code.switches[table as usize].clone();
                        for case in &mut switch.cases {
                            case.1 = moved(copy, case.1);
                        }
                        switch.default = moved(copy, switch.default);
                        out.switches.push(switch);
                        [Instruction::Switch(out.switches.len() as u32 - 1), next]
                    }
                    (_, other) => [other, next],
                });
                out.bcis.extend([code.bci(old); 2]);
                for (_, handler) in code.handlers_at(old).filter(|_| code.at(old).can_throw()) {
                    out.handlers.push(Handler {
                        start: new,
                        end: new + 1,
                        target: moved(copy, handler.target),
                        ..*handler
                    });
                }
            }
        }
        Ok(out)
    }

    /// The call whose return address is in `local`: the innermost that stored it there, else the innermost.
    fn call_returning_through(&self, copy: usize, local: u16) -> Result<(usize, Pc), BadCode> {
        let stores_it =
            |&it: &usize| matches!(self.code.at(self.copies[it].entry), Instruction::Store(_, to) if to == local);
        match self.copies[self.chain(copy).find(stores_it).unwrap_or(copy)].caller {
            Some(call) => Ok(call),
            None => bad("Illegal return from subroutine"),
        }
    }
}
