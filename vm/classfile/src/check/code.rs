//! The tables of a `Code` attribute.

use std::collections::HashSet;

use super::attributes::read_all;
use super::{Checker, first_repeat, require};
use crate::version::JAVA_5;
use crate::{Code, FormatError, Reader, Result};

/// What identifies a row of either table of local variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variable {
    start: u16,
    length: u16,
    name: u16,
    slot: u16,
}

impl<'f> Checker<'f> {
    pub(super) fn code(&self, content: &'f [u8], argument_slots: usize) -> Result<()> {
        let code = Code::parse(content, self.pool)?;
        let length = code.bytecode.len() as u16;
        require!(argument_slots <= code.max_locals.into(), "Arguments can't fit into locals");
        for entry in &code.exception_table {
            require!(entry.start < entry.end && entry.end <= length, "Illegal exception table range");
            require!(entry.handler < length, "Illegal exception table handler");
            require!(
                entry.catch_type == 0 || self.pool.class_name(entry.catch_type).is_ok(),
                "Catch type in exception table has bad constant type"
            );
        }
        self.single(code.attributes, "StackMapTable", "")?;
        let (mut variables, mut generic) = (Vec::new(), Vec::new());
        for (name, content) in code.attributes.iter(self.pool) {
            let rows =
                |has_descriptors| read_all(name, content, |it| it.list(|it| self.variable(it, &code, has_descriptors)));
            match name {
                "LineNumberTable" => {
                    let starts = read_all(name, content, |input| input.list(|row| Ok((row.u32()? >> 16) as u16)))?;
                    require!(starts.iter().all(|&start| start < length), "Invalid pc in LineNumberTable");
                }
                "LocalVariableTable" => variables.extend(rows(true)?),
                "LocalVariableTypeTable" if self.version >= JAVA_5 => generic.extend(rows(false)?),
                _ => {}
            }
        }
        if self.version >= JAVA_5 && !variables.is_empty() {
            let name_of = |row: &Variable| self.pool.utf8(row.name).unwrap_or_default();
            for (table, rows) in [("LocalVariableTable", &variables), ("LocalVariableTypeTable", &generic)] {
                if let Some(row) = first_repeat(rows) {
                    return FormatError::malformed(format!(
                        "Duplicated {table} attribute entry for '{}'",
                        name_of(row)
                    ));
                }
            }
            let variables: HashSet<_> = variables.into_iter().collect();
            if let Some(row) = generic.iter().find(|row| !variables.contains(row)) {
                let entry = format!("LVTT entry for '{}' in class file", name_of(row));
                return FormatError::around(entry, " does not match any LVT entry");
            }
        }
        Ok(())
    }

    /// The other table has generic signatures, which only reflection parses.
    fn variable(&self, input: &mut Reader, code: &Code, has_descriptor: bool) -> Result<Variable> {
        let (start, length, name, descriptor, slot) =
            (input.u16()?, input.u16()?, input.u16()?, input.u16()?, input.u16()?);
        let (text, descriptor) = (self.pool.utf8(name)?, self.pool.utf8(descriptor)?);
        let size = code.bytecode.len();
        require!(usize::from(start) < size, "Invalid start_pc {start} in LocalVariableTable");
        require!(usize::from(start) + usize::from(length) <= size, "Invalid length {length} in LocalVariableTable");
        self.field_name(text)?;
        if has_descriptor {
            self.field_descriptor(text, descriptor)?;
        }
        let last_slot = usize::from(slot) + usize::from(has_descriptor && matches!(descriptor, "J" | "D"));
        require!(last_slot < code.max_locals.into(), "Invalid index {slot} in LocalVariableTable");
        Ok(Variable { start, length, name, slot })
    }
}
