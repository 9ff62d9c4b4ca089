//! Writes valid bytecode that javac never does: irreducible loops, values on the stack at loop heads, subroutines,
//! monitors that are not nested or not balanced, and ints that are too wide for their fields and results.
//!
//! Any block may jump to any other. Each spends fuel first, so every run ends.

use fastrand::Rng;

use crate::marked::{removable, replaceable};

/// Locals 0, 1 and 7 are ints, 2 a long, 4 an `int[]`, 5 and 8 are `Node`s, 6 is the fuel, 9 and 10 hold return
/// addresses, 11 to 12 hold anything for a moment, and 13 and 14 are locks.
const HEADER: &str = "method raw (IIJ[ILNode;)J 15
bipush 30, istore 6, iconst_0, istore 7, aload 5, astore 8
new Node, dup, iconst_1, invokespecial Node <init> (I)V, astore 13
new Node, dup, iconst_2, invokespecial Node <init> (I)V, astore 14\n";

const NARROW_RESULTS: [&str; 4] = ["Z", "B", "C", "S"];

/// `I`, `J` and `N` stand for code that pushes an int, a long and a `Node`, and `@` for a new label.
const INTS: &[&str] = &[
    "I, I, iadd",
    "I, I, swap, isub",
    "I, dup, imul",
    "I, I, dup_x1, ixor, ishl",
    "I, I, dup2, iand, ior, iushr",
    "I, I, I, dup_x2, iadd, isub, ixor",
    "I, iload 1, idiv",
    "I, I, iconst_1, ior, irem",
    "J, J, lcmp",
    "J, l2i, i2b",
    "I, i2f, J, l2f, fdiv, fconst_0, fcmpg",
    "J, l2d, dup2, ddiv, dconst_1, dcmpl, iconst_1, iadd",
    "aload 4, I, bipush 31, iand, iaload",
    "N, getfield Node i I",
    "N, invokevirtual Node weight ()I",
    "I, invokestatic CLASS narrowZ (I)Z",
    "I, invokestatic CLASS narrowB (I)B",
    "I, invokestatic CLASS narrowC (I)C",
    "I, invokestatic CLASS narrowS (I)S",
    "I, putstatic Trial sz Z, getstatic Trial sz Z",
    "I, putstatic Trial sb B, getstatic Trial sb B",
    "N, dup, I, putfield Node c C, getfield Node c C",
    "N, dup, I, putfield Node z Z, getfield Node z Z",
    "iconst_1, newarray 4, dup, iconst_0, I, bastore, iconst_0, baload",
    "iconst_1, newarray 9, dup, iconst_0, I, sastore, iconst_0, saload",
    "I, I, iconst_3, iand, ifne @, ineg, @:",
    "iload 0, iinc 0 3, iload 0, ixor",
    "iload 7, I, istore 7",
    "I, invokestatic Trial opaque (I)I",
];
const LONGS: &[&str] = &[
    "J, J, ladd",
    "J, dup2, lmul",
    "J, J, dup2_x2, lxor, lsub",
    "I, J, dup2_x1, pop2, lshr",
    "J, I, dup_x2, pop, pop2, i2l",
    "J, iload 1, i2l, lrem",
    "I, i2l",
    "lload 2, J, lstore 2",
    "N, getfield Node l J",
];
const NODES: &[&str] = &[
    "new Node, dup, I, invokespecial Node <init> (I)V",
    "new Node, dup, I, ifle @, iinc 7 1, @:, I, invokespecial Node <init> (I)V",
    "N, N, I, iconst_1, iand, ifeq @, swap, @:, pop",
    "iload 1, iconst_1, isub, iconst_0, bipush 9, ior, iushr, N, invokestatic Trial opaqueArrival (ZLNode;)LNode;",
];
const STATEMENTS: &[&str] = &[
    "I, istore 0",
    "I, istore 7",
    "J, lstore 2",
    "N, astore 8",
    "N, putstatic Trial escaped LNode;",
    "N, I, putfield Node i I",
    "aload 4, I, bipush 31, iand, I, iastore",
    "J, invokestatic Trial see (J)V",
    "J, lstore 11, lload 11, l2i, istore 12, iload 12, istore 7",
    "N, astore 12, I, istore 11, aload 12, iload 11, putfield Node i I",
    "N, I, iconst_1, iand, ifeq @, dup, astore 11, iinc 7 5, @:, astore 12",
    "aload 13, monitorenter, iinc 7 1, aload 13, monitorexit",
];
const ODD_LOCKING: &[&str] = &[
    "aload 13, monitorenter, aload 14, monitorenter, aload 13, monitorexit, iinc 7 1, aload 14, monitorexit",
    "aload 13, dup, astore 11, monitorenter, aload 11, monitorexit",
    "aload 14, monitorenter, iload 0, iload 1, idiv, istore 7, aload 14, monitorexit",
    "aload 13, monitorenter",
    "aload 13, monitorexit",
    "aload 14, dup, monitorenter, monitorenter, aload 14, monitorexit",
];
const CONDITIONS: [&str; 7] = [
    "I, ifeq",
    "I, iflt",
    "I, iconst_1, iand, ifne",
    "I, I, if_icmpgt",
    "iload 6, iconst_3, iand, ifne",
    "J, J, lcmp, ifle",
    "N, N, if_acmpeq",
];

/// What stays on the stack between blocks: code that pushes it, that changes it, and that adds it to the long.
const CARRIED: [[&str; 3]; 6] = [
    ["nop", "nop", "nop"],
    ["nop", "nop", "nop"],
    ["I", "I, iadd", "i2l, lload 2, ladd, lstore 2"],
    ["J, I", "dup_x2, pop, J, lxor, dup2_x1, pop2", "lshl, lload 2, ladd, lstore 2"],
    ["N, I", "swap, dup, I, putfield Node s S, swap", "istore 7, putstatic Trial escaped LNode;"],
    ["I, i2d, N", "aload 8, swap, astore 8", "astore 8, d2l, lload 2, ladd, lstore 2"],
];

struct Writer<'a> {
    dice: &'a mut Rng,
    class: &'a str,
    labels: usize,
    locks_oddly: bool,
}

pub fn class(name: &str, dice: &mut Rng) -> String {
    let narrowing = NARROW_RESULTS.map(|ty| format!("method narrow{ty} (I){ty} 1, iload 0, ireturn\n")).concat();
    let mut writer = Writer { locks_oddly: dice.u8(..5) == 0, dice, class: name, labels: 0 };
    format!("class {name}\n{narrowing}{HEADER}{}", writer.body())
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.usize(..choices.len())]
    }

    fn expand(&mut self, template: &str, depth: u32) -> String {
        self.labels += 1;
        let template = template.replace('@', &format!("l{}", self.labels)).replace("CLASS", self.class);
        let words = template.split(", ").map(|word| match word {
            "I" => self.operand(&["iload 0", "iload 7", "iload 6", "ldc -2147483648", "sipush 258"], INTS, depth),
            "J" => self.operand(&["lload 2", "lload 2", "ldc2_w -1", "ldc2_w 4294967297"], LONGS, depth),
            "N" => self.operand(&["aload 13", "aload 5", "aload 8"], NODES, depth),
            _ => word.into(),
        });
        words.collect::<Vec<_>>().join(", ")
    }

    fn operand(&mut self, leaves: &[&str], templates: &[&str], depth: u32) -> String {
        let template = if depth == 0 || self.dice.u8(..3) == 0 { self.pick(leaves) } else { self.pick(templates) };
        replaceable(leaves[0], &self.expand(template, depth.saturating_sub(1)))
    }

    fn statements(&mut self, others: &[&str]) -> String {
        let statement = |_| {
            let template = match self.dice.u8(..8) {
                0 if self.locks_oddly => self.pick(ODD_LOCKING),
                1 | 2 if !others.is_empty() => self.pick(others),
                _ => self.pick(STATEMENTS),
            };
            removable(&(self.expand(template, 2) + "\n"))
        };
        [(); 2].map(statement).concat()
    }

    fn body(&mut self) -> String {
        let ([push, change, consume], blocks) = (self.pick(&CARRIED), self.dice.usize(2..6));
        // The old verifier refuses a handler that leaves a subroutine for its caller, so a method has one or the other.
        let has_subroutines = self.dice.bool();
        let others: &[&str] = if has_subroutines { &[change, "jsr outer", "jsr single"] } else { &[change] };
        let mut text = self.expand(push, 1) + "\n" + &self.branch(blocks);
        for block in 0..blocks {
            text += &format!("b{block}:, iinc 6 -1, iload 6, ifle exit\n");
            text += &(self.statements(others) + &self.branch(blocks));
        }
        text += &format!("goto b{}\nexit:, {consume}\n", self.dice.usize(..blocks));
        text +=
            "aload 8, putstatic Trial kept Ljava/lang/Object;\nlload 2, iload 0, iload 7, ixor, i2l, ladd, lreturn\n";
        if has_subroutines {
            text += &format!("outer:, astore 9\n{}ret 9\n", self.statements(&["jsr inner"]));
            for leaf in ["inner", "single"] {
                text += &format!("{leaf}:, astore 10\n{}ret 10\n", self.statements(&[]));
            }
        } else {
            let (from, resumed) = (self.dice.usize(..blocks), self.dice.usize(..blocks));
            let restore = self.expand(push, 0);
            let handler = format!("handler:, pop, iinc 7 77, {restore}, goto b{resumed}\n");
            text += &removable(&format!("{handler}catch b{from} exit handler java/lang/RuntimeException\n"));
        }
        text
    }

    fn branch(&mut self, blocks: usize) -> String {
        let ([a, b, c], condition) = ([(); 3].map(|()| self.dice.usize(..blocks)), self.pick(&CONDITIONS));
        let template = match self.dice.u8(..6) {
            0 => format!("I, iconst_3, iand, tableswitch @ 1 b{a} b{b}, @:"),
            1 => format!("I, lookupswitch @ -2147483648=b{a} 0=b{b} 258=b{c}, @:"),
            _ => format!("{condition} b{a}"),
        };
        removable(&(self.expand(&template, 1) + "\n"))
    }
}
