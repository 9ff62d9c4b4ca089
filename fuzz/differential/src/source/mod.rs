//! Writes a Java class by filling the holes of templates. `templates.rs` lists those and explains the holes.
//!
//! Each program uses a random half of the templates and types, since faults hide in combinations that an even mix
//! makes rare. Every third is about memory. Loops count what they multiply, so that a call stays cheap.

mod holes;
mod library_templates;
mod loop_templates;
mod memory_templates;
mod templates;
mod types;

use fastrand::Rng;

use self::templates::Template;
use self::types::{PRIMITIVES, Type};
use crate::marked::removable;

const METHOD_STATEMENTS: i32 = 7;
const LAZY_CLASSES: usize = 2;

#[derive(Clone)]
struct Variable {
    name: String,
    ty: String,
    is_assignable: bool,
}

#[derive(Clone)]
struct Method {
    name: String,
    result: &'static Type,
    parameters: Vec<Variable>,
    /// Roughly, the statements that a call runs.
    cost: u32,
}

struct Writer {
    dice: Rng,
    /// Decides which templates this program uses.
    taste: u64,
    statements: &'static [&'static [Template]],
    primitives: Vec<&'static Type>,
    methods: Vec<Method>,
    names: usize,
    scope: Vec<Variable>,
    /// The counters of the enclosing loops that are valid indices while the inputs are tame.
    indices: Vec<String>,
    labels: Vec<String>,
    /// `None` in a class initializer.
    result: Option<&'static Type>,
    /// How often a statement at this place runs in one call.
    repeats: u32,
    cost: u32,
    statements_left: i32,
}

pub fn class(seed: u64, calls_bytecode: bool, mut dice: Rng) -> String {
    let mut primitives: Vec<_> = PRIMITIVES.iter().filter(|ty| ty.name == "int" || dice.u8(..3) == 0).collect();
    if primitives.len() == 1 {
        primitives.push(types::named("long"));
    }
    let (methods, scope, indices, labels) = Default::default();
    let taste = dice.u64(..);
    let mut writer = Writer {
        dice,
        taste,
        statements: if seed % 3 == 1 { &templates::MEMORY_STATEMENTS } else { &templates::STATEMENTS },
        primitives,
        methods,
        names: 0,
        scope,
        indices,
        labels,
        result: None,
        repeats: 1,
        cost: 0,
        statements_left: 0,
    };
    let count = if calls_bytecode { 1 } else { writer.pick(&[1, 1, 1, 2, 2, 3]) };
    let mut members: String = (0..count).map(|_| writer.method()).collect();
    let mut calls: Vec<_> = writer.methods.iter().map(call_with_inputs).collect();
    if calls_bytecode {
        let arguments = "in.anInt(), in.divisor(), in.aLong(), (int[]) in.array(4, int.class), in.node()";
        calls.push(format!("Fuzzed{seed}Raw.raw({arguments})"));
    }
    for index in 0..LAZY_CLASSES {
        if members.contains(&format!("Lazy{index}")) {
            members += &writer.lazy_class(index);
        }
    }
    let cases = calls.iter().enumerate().map(|(index, call)| removable(&format!("case {index}: return {call};\n")));
    format!(
        "public class Fuzzed{seed} extends Trial {{\n{members}\
         long call(int method, Inputs in) {{\nswitch (method) {{\n{}default: return 0;\n}}\n}}\n\
         int methods() {{ return {}; }}\n\
         long seed() {{ return {seed}L; }}\n\
         public static void main(String[] args) {{ System.out.println(new Fuzzed{seed}().getAsLong()); }}\n}}\n",
        cases.collect::<String>(),
        calls.len(),
    )
}

/// These say how the warm-up goes, so every method has them, passes them on and never assigns them.
const STEERING: [(&str, &str, &str); 4] = [
    ("n", "int", "in.limit()"),
    ("k", "int", "in.offset()"),
    ("by", "int", "in.divisor()"),
    ("rare", "boolean", "in.rare()"),
];

fn call_with_inputs(method: &Method) -> String {
    let argument = |parameter: &Variable| match STEERING.iter().find(|row| row.0 == parameter.name) {
        Some(row) => row.2.into(),
        None => types::input(&parameter.ty),
    };
    let call = format!("{}({})", method.name, method.parameters.iter().map(argument).collect::<Vec<_>>().join(", "));
    if method.result.name == "Node" { format!("bits((kept = {call}) == null)") } else { format!("bits({call})") }
}

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.dice.usize(..choices.len())].clone()
    }

    fn primitive(&mut self) -> &'static Type {
        self.primitives[self.dice.usize(..self.primitives.len())]
    }

    fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn method(&mut self) -> String {
        let mut parameter_types: Vec<String> = ["Node", "Node", "Shape", "Object", "int"].map(Into::into).into();
        for ty in self.primitives.clone() {
            parameter_types.extend([ty.name.into(), format!("{}[]", ty.name), format!("{}[]", ty.name)]);
        }
        parameter_types.extend(["String", "Node[]"].map(Into::into));
        parameter_types.retain(|_| self.dice.u8(..4) > 0);
        let steering = STEERING.map(|row| Variable { name: row.0.into(), ty: row.1.into(), is_assignable: false });
        let others =
            parameter_types.into_iter().map(|ty| Variable { name: self.new_name("p"), ty, is_assignable: true });
        let mut parameters: Vec<_> = others.chain(steering).collect();
        self.dice.shuffle(&mut parameters);

        let result = if self.dice.u8(..4) == 0 { types::named("Node") } else { self.primitive() };
        (self.scope, self.result, self.cost) = (parameters.clone(), Some(result), 0);
        self.statements_left = METHOD_STATEMENTS;
        let mut body = String::new();
        while self.statements_left > 0 {
            body += &self.statement();
        }
        body += &self.observe_scope(0);
        let value = self.expression(result.name, 1);
        let prefix = self.pick(&["m", "m", "opaque"]);
        let name = self.new_name(prefix);
        let modifier = if self.dice.u8(..6) == 0 { "synchronized " } else { "" };
        let declared: Vec<_> = parameters.iter().map(|it| format!("{} {}", it.ty, it.name)).collect();
        let header = format!("static {modifier}{} {name}({})", result.name, declared.join(", "));
        self.methods.push(Method { name, result, parameters, cost: self.cost });
        removable(&format!("{header} {{\n{body}return {value};\n}}\n"))
    }

    /// Makes the values of the variables from `first` on count, without letting any object escape.
    fn observe_scope(&mut self, first: usize) -> String {
        let variables = self.scope[first..].to_vec();
        let observe = |variable: &Variable| match &*variable.ty {
            _ if !variable.is_assignable || (variable.name.starts_with('p') && self.dice.bool()) => None,
            "Node" => Some(format!("see({0}.i + {0}.l);\n", variable.name)),
            ty => PRIMITIVES.iter().any(|it| it.name == ty).then(|| format!("see(bits({}));\n", variable.name)),
        };
        variables.iter().filter_map(observe).map(|text| removable(&text)).collect()
    }

    /// A class whose initializer has side effects, and may fail.
    fn lazy_class(&mut self, index: usize) -> String {
        let constant =
            |row: (&str, &str, &str)| Variable { name: row.0.into(), ty: row.1.into(), is_assignable: false };
        (self.scope, self.result, self.statements_left) = (STEERING.map(constant).into(), None, 2);
        let (fails, body) = (self.dice.u8(..4) == 0, self.block());
        removable(&format!(
            "static class Lazy{index} {{\nstatic int value = si++;\nstatic int next(int x) {{ return value += x; }}\n\
             static {{\nint n = 5, k = 1, by = 3;\nboolean rare = true;\n{body}opaqueWrite();\n\
             check({fails}, 1, null);\n}}\n}}\n"
        ))
    }
}

/// javac widens a `byte`, `short` or `char` wherever an `int` is wanted, but does not box it as an `Integer`.
#[test]
fn a_narrow_counter_is_read_through_a_cast() {
    let templates = templates::STATEMENTS.iter().chain(&templates::MEMORY_STATEMENTS).copied().flatten();
    let mut narrow_loops = 0;
    for (_, template) in templates {
        for rest in template.split("for (").skip(1) {
            let [ty, counter, ..] = rest.split(' ').collect::<Vec<_>>()[..] else { continue };
            if ["byte", "short", "char"].iter().any(|narrow| ty.contains(narrow)) {
                narrow_loops += 1;
                let bare_uses = [format!("`bind int {counter}`"), format!("`counter {counter}`")];
                assert!(!bare_uses.iter().any(|bare| template.contains(bare)), "{template}");
            }
        }
    }
    assert!(narrow_loops > 0);
}
